// The program that the stories run as a task. It notes what happens to it, a line each, in the file JOURNAL.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';

const { JOURNAL, TASK_ID, PORT, GREETING = 'hello', STATUS = 200, STOP_MS = 0 } = process.env;
const note = (event) => appendFileSync(JOURNAL, `${event} ${TASK_ID}\n`);

process.on('SIGTERM', () => {
  note('signalled');
  setTimeout(() => {
    note('stopped');
    process.exit();
  }, Number(STOP_MS));
});

createServer((_request, response) => response.writeHead(Number(STATUS)).end(GREETING))
  .on('error', ({ code }) => note(code))
  .listen(Number(PORT), '127.0.0.1', () => note('listening'));
