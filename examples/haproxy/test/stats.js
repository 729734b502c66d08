import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

/** The rows of `show stat` of the HAProxy that runs in `dir`, each by its column names. */
export async function readStats(dir) {
  const socket = connect(join(dir, 'admin.sock'));
  socket.write('show stat\n');
  const lines = (await text(socket)).replace(/^# /, '').trim().split('\n');
  const [names, ...rows] = lines.map((line) => line.split(','));
  return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}
