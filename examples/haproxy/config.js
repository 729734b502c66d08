// From Paceline's endpoints to HAProxy's configuration. Only numbers, IP addresses and job names reach it,
// and a job's name is letters, digits, ".", "_" and "-".
import { lookup } from 'node:dns/promises';

/** The last good IP address of each host in use. A running HAProxy takes new servers by address only. */
let addresses = new Map();

/** One proxy for each TCP port that has a `servicePort`. */
export async function proxiesOf(services) {
  const proxied = services.filter(({ ports }) => ports.some(isProxied));
  const hosts = new Set(proxied.flatMap(({ endpoints }) => endpoints.map(({ host }) => host)));
  addresses = new Map(await Promise.all([...hosts].map(async (host) => [host, await addressOf(host)])));

  const proxies = new Map();
  for (const { job, ports, endpoints } of proxied) {
    for (const { name, servicePort, labels } of ports.filter(isProxied)) {
      if (proxies.has(servicePort)) {
        console.error(`${job} is left out: ${proxies.get(servicePort).name} has port ${servicePort}.`);
        continue;
      }
      const mode = labels.haproxy === 'tcp' ? 'tcp' : 'http';
      const servers = endpoints
        .filter((endpoint) => endpoint.ports[name] !== undefined && addresses.get(endpoint.host) !== undefined)
        .map((endpoint) => `${addresses.get(endpoint.host)}:${endpoint.ports[name]}`);
      proxies.set(servicePort, { name: `${job}:${mode}:${servicePort}`, mode, servicePort, servers });
    }
  }
  return [...proxies.values()];
}

function isProxied({ servicePort, protocol }) {
  return servicePort !== undefined && protocol !== 'udp';
}

/** A failed look-up says nothing about a server's health, so it must not take one out. */
async function addressOf(host) {
  try {
    return (await lookup(host, 4)).address;
  } catch (error) {
    const last = addresses.get(host);
    console.error(`${JSON.stringify(host)} ${last === undefined ? 'is left out' : `stays at ${last}`}: ${error.code}`);
    return last;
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
