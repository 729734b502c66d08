// Keeps an HAProxy in step with Paceline's endpoints:
//   paceline endpoints --watch --json | node sync.js DIR [BIND_ADDRESS]
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { configOf, proxiesOf } from './config.js';
import { readProxies, setServers, startOrReload } from './haproxy.js';

const [dir, bindAddress = '127.0.0.1'] = process.argv.slice(2);
if (dir === undefined) {
  console.error('Usage: paceline endpoints --watch --json | node sync.js DIR [BIND_ADDRESS]');
  process.exit(2);
}
await mkdir(dir, { recursive: true });
process.chdir(dir);

// The first document always reloads, since a running HAProxy may have other settings than ours.
let isFirst = true;
for await (const line of createInterface({ input: process.stdin })) {
  const proxies = await proxiesOf(JSON.parse(line).services);
  await writeFile('haproxy.cfg.new', configOf(proxies, bindAddress));
  await rename('haproxy.cfg.new', 'haproxy.cfg');

  // A reload closes idle client connections, so it is kept for services that come or go.
  const running = isFirst ? undefined : await readProxies();
  if (running?.size === proxies.length && proxies.every(({ name }) => running.has(name))) {
    for (const { name, servers } of proxies) await setServers(name, running.get(name), servers);
  } else {
    await startOrReload('haproxy.cfg');
  }
  isFirst = false;
  for (const { name, servers } of proxies) console.log(`${name} -> ${servers.join(' ') || 'nothing'}`);
}
