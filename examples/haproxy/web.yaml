name: web
instances: 3
resources: { cpus: 0.1, mem: 64 }
command:
  - node
  - --eval
  - |
    const { PORT, GREETING } = process.env;
    const server = require('node:http').createServer((request, response) => response.end(`${GREETING} from ${PORT}\n`));
    server.listen(PORT, process.env.ADDRESS);
    process.on('SIGTERM', () => server.close());
env: { GREETING: Hello }
# It listens on its agent's own name, which under `paceline dev` is a loopback address.
launchEnv: { ADDRESS: hostname }
ports: [{ name: http, env: PORT, servicePort: 10080 }]
healthCheck: { http: { port: http }, delay: 0s, interval: 500ms }
# A task leaves the endpoints this long before it is killed: HAProxy's time to stop using it.
killDelay: 2s
