// Drives the HAProxy whose socket and pid file are in the working directory.
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';

async function ask(command) {
  const socket = connect('admin.sock');
  socket.write(`${command}\n`);
  return (await text(socket)).trim();
}

async function rowsOf(command) {
  const lines = (await ask(command)).split('\n');
  return lines.filter((line) => line !== '' && !line.startsWith('#')).map((line) => line.split(' '));
}

/** Returns once the new process listens. The old one hands over its sockets and finishes its requests. */
export async function startOrReload(configFile) {
  const isRunning = (await readProxies()) !== undefined;
  const takeOver = isRunning ? ['-x', 'admin.sock', '-sf', (await readFile('haproxy.pid', 'utf8')).trim()] : [];
  await promisify(execFile)('haproxy', ['-D', '-f', configFile, '-p', 'haproxy.pid', ...takeOver]);
}

/** The servers of each proxy, or undefined when HAProxy does not run. */
export async function readProxies() {
  try {
    const proxies = new Map((await rowsOf('show backend')).map(([name]) => [name, []]));
    for (const [, proxy, , server] of await rowsOf('show servers state')) proxies.get(proxy)?.push(server);
    return proxies;
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ECONNREFUSED') return undefined;
    throw error;
  }
}

/** Adds before it removes, so that a proxy is never left empty in between. */
export async function setServers(proxy, current, wanted) {
  for (const address of wanted) {
    if (!current.includes(address)) await ask(`add server ${proxy}/${address} ${address}`);
    const refusal = await ask(`enable server ${proxy}/${address}`);
    if (refusal !== '') throw new Error(`HAProxy did not take ${address} into ${proxy}: ${refusal}`);
  }
  for (const address of current.filter((server) => !wanted.includes(server))) {
    // A server that still has requests finishes them, and is deleted at a later change.
    await ask(`disable server ${proxy}/${address}; del server ${proxy}/${address}`);
  }
}
