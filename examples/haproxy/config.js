// From Paceline's endpoints to HAProxy's configuration. Only numbers, IP addresses and job names reach it,
// and a job's name is letters, digits, ".", "_" and "-".
import { lookup } from 'node:dns/promises';

/** One proxy for each TCP port that has a `servicePort`. */
export async function proxiesOf(services) {
  const proxies = new Map();
  for (const { job, ports, endpoints } of services) {
    for (const { name, protocol, servicePort, labels } of ports) {
      if (servicePort === undefined || protocol === 'udp') continue;
      if (proxies.has(servicePort)) {
        console.error(`${job} is left out: ${proxies.get(servicePort).name} has port ${servicePort}.`);
        continue;
      }
      const mode = labels.haproxy === 'tcp' ? 'tcp' : 'http';
      const listening = endpoints.filter((endpoint) => endpoint.ports[name] !== undefined);
      const servers = await Promise.all(listening.map((endpoint) => addressOf(endpoint.host, endpoint.ports[name])));
      proxies.set(servicePort, { name: `${job}:${mode}:${servicePort}`, mode, servicePort, servers: servers.flat() });
    }
  }
  return [...proxies.values()];
}

/** A running HAProxy takes new servers by IP address only. */
async function addressOf(host, port) {
  try {
    return [`${(await lookup(host, 4)).address}:${port}`];
  } catch (error) {
    console.error(`${JSON.stringify(host)} is left out: ${error.code}`);
    return [];
  }
}

export function configOf(proxies, bindAddress) {
  const sections = proxies.map(
    ({ name, mode, servicePort, servers }) => `
listen ${name}
  mode ${mode}
  bind ${bindAddress}:${servicePort}
${servers.map((address) => `  server ${address} ${address}\n`).join('')}`,
  );
  return `# Written by sync.js from Paceline's endpoints. Edits are lost.
global
  maxconn 4000
  stats socket unix@admin.sock mode 600 level admin expose-fd listeners
  hard-stop-after 5m

defaults
  balance roundrobin
  retries 3
  option redispatch
  timeout connect 5s
  timeout client 60s
  timeout server 60s
${sections.join('')}`;
}
