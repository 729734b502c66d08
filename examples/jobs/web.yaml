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
    const { GREETING, HOST, INSTANCE, PORT } = process.env;
    const server = require('node:http').createServer((request, response) => {
      response.end(request.url === '/health' ? 'ok\n' : `${GREETING} from instance ${INSTANCE}\n`);
    });
    server.listen(PORT, HOST, () => console.log(`Listening on http://${HOST}:${PORT}`));
    process.on('SIGTERM', () => server.close());
env: { GREETING: Hello }
launchEnv: { HOST: hostname, INSTANCE: instance }
ports: [{ name: http, env: PORT, servicePort: 10080 }]
healthCheck:
  # An `http` check would call 127.0.0.1, and this server listens only on its agent's address.
  command: node -e "http.get('http://$HOST:$PORT/health', (answer) => process.exit(Number(answer.statusCode > 299)))"
  delay: 500ms
  interval: 3s
  timeout: 5s
killGracePeriod: 5s
