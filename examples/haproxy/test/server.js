// A task behind the proxy. Its argument is the folder in which HAProxy runs.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { readStats } from './stats.js';

const { GREETING, HOST, PORT, STATUS = 200 } = process.env;

// Mesos checks health on 127.0.0.1, and HAProxy calls the agent's own loopback address.
const servers = [...new Set(['127.0.0.1', HOST])].map((host) =>
  createServer((_, response) => response.writeHead(Number(STATUS)).end(GREETING)).listen(PORT, host),
);

async function isInUse() {
  // When the test ends, HAProxy goes first.
  const rows = await readStats(process.argv[2]).catch(() => []);
  const own = rows.find(({ svname }) => svname === `${servers.at(-1).address().address}:${PORT}`);
  return own !== undefined && (own.status !== 'MAINT' || own.scur !== '0');
}

// On a busy machine `killDelay` can pass before HAProxy has heard that this task left the endpoints.
process.on('SIGTERM', async () => {
  while (await isInUse()) await sleep(20);
  for (const server of servers) server.close();
});
