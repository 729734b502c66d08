// Reads every task for a backup. Damage costs only the ended tasks that it touches.
import type { TaskRecord } from '@paceline/planner';
import { damagedError, select, unlessDamaged, type OnDamage, type Reader } from './database.js';
import { HISTORY, LIVE, NO_HISTORY, selectPage, taskDecoder, type PageRow } from './launch-rows.js';

interface Page {
  readonly tasks: TaskRecord[];
  /** Undefined when there was none left. */
  readonly lastLaunch: number | undefined;
}

const PAGE_LAUNCHES = 100;

/** In the order of runs. It rejects if a live task cannot be read, and calls `onLoss` if an ended one cannot. */
export async function* allTasks(reader: Reader, onLoss: OnDamage): AsyncGenerator<TaskRecord[]> {
  for (let after = -1; ;) {
    const { tasks, lastLaunch } =
      (await unlessDamaged(readPage(reader, after), onLoss)) ?? (await salvagePage(reader, after));
    if (lastLaunch === undefined) return;
    yield tasks;
    after = lastLaunch;
  }
}

async function readPage(reader: Reader, after: number): Promise<Page> {
  const sql = `${selectPage(LIVE, HISTORY)} WHERE first_run > $1 ORDER BY first_run LIMIT ${PAGE_LAUNCHES}`;
  const rows = await select<PageRow>(reader, { sql, params: [after] });
  return { tasks: decode(rows), lastLaunch: rows.at(-1)?.[0] };
}

/** As `readPage`, but one launch at a time. */
async function salvagePage(reader: Reader, after: number): Promise<Page> {
  const tasks: TaskRecord[] = [];
  let lastLaunch: number | undefined;
  for (let count = 0; count < PAGE_LAUNCHES; count++) {
    const launch = await nextLaunch(reader, lastLaunch ?? after);
    if (launch === Infinity) break;
    tasks.push(...((await unlessDamaged(readLaunch(reader, launch, HISTORY))) ?? (await readLive(reader, launch))));
    lastLaunch = launch;
  }
  return { tasks, lastLaunch };
}

/** Infinity if there is none. Where `launches` is damaged, the tables that refer to it lead past the damage. */
async function nextLaunch(reader: Reader, after: number): Promise<number> {
  const first = async (sql: string): Promise<number> =>
    (await select<[number]>(reader, { sql: `${sql} LIMIT 1`, params: [after] }))[0]?.[0] ?? Infinity;
  const listed = await unlessDamaged(first('SELECT first_run FROM launches WHERE first_run > $1 ORDER BY first_run'));
  if (listed !== undefined) return listed;
  const live = await first('SELECT run - slot FROM live WHERE run > $1 AND run - slot > $1 ORDER BY run');
  const ended = await unlessDamaged(first('SELECT launch FROM history WHERE launch > $1 ORDER BY launch'));
  return Math.min(live, ended ?? Infinity);
}

async function readLive(reader: Reader, launch: number): Promise<TaskRecord[]> {
  const sql = 'SELECT run - slot FROM live WHERE run >= $1 ORDER BY run LIMIT 1';
  const [row] = await select<[launch: number]>(reader, { sql, params: [launch] });
  return row?.[0] === launch ? readLaunch(reader, launch, NO_HISTORY) : [];
}

async function readLaunch(reader: Reader, launch: number, history: string): Promise<TaskRecord[]> {
  const sql = `${selectPage(LIVE, history)} WHERE first_run = $1`;
  return decode(await select<PageRow>(reader, { sql, params: [launch] }));
}

/** The database does not notice damage inside a long text. */
function decode(rows: readonly PageRow[]): TaskRecord[] {
  try {
    return rows.flatMap(taskDecoder());
  } catch {
    throw damagedError('The store', "a task's record cannot be read");
  }
}
