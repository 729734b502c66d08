# yaml-language-server: $schema=../../schemas/job.schema.json
# A service: three HTTP servers, kept running. Change GREETING and run the file again to see a rolling update.
name: web
kind: service
instances: 3
resources: { cpus: 0.25, mem: 64 }
command:
  - node
  - -e
  - |
    const { GREETING, INSTANCE, PORT } = process.env;
    const server = require('node:http').createServer((request, response) => {
      response.end(request.url === '/health' ? 'ok\n' : `${GREETING} from instance ${INSTANCE}\n`);
    });
    server.listen(PORT, () => console.log(`Listening on port ${PORT}`));
    process.on('SIGTERM', () => server.close());
env: { GREETING: Hello }
launchEnv: { INSTANCE: instance }
ports: [{ name: http, env: PORT, servicePort: 10080 }]
healthCheck:
  http: { port: http, path: /health }
  delay: 500ms
  interval: 1s
  timeout: 2s
killGracePeriod: 5s
