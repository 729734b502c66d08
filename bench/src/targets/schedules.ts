import { counted } from '@paceline/text';
import { BenchError } from '../errors.js';
import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { say } from '../progress.js';
import type { Round } from '../report/result.js';
import { plainAgents, stormJob, TASKS_PER_AGENT } from '../storms/workload.js';

const ZONES = ['UTC', 'Europe/Berlin', 'America/Santiago', 'Asia/Tokyo'];
const MINUTE_MS = 60_000;
/** Several times what a submission takes. */
const LEAD_PER_JOB_MS = 3;
const IDLE_WINDOW_MS = 20_000;

/** Watches schedules wait for a minute at which all of them are due, and then fire. */
export async function runSchedules(scope: Scope, count: number, { setup, patienceMs }: RunOptions): Promise<Round> {
  const agents = plainAgents(Math.ceil(count / TASKS_PER_AGENT));
  const { master, child, api } = await startRig(scope, { agents, seed: 1 }, setup);
  await master.call('openOffers');
  const dueAtMs = Math.ceil((Date.now() + count * LEAD_PER_JOB_MS + IDLE_WINDOW_MS) / MINUTE_MS) * MINUTE_MS;
  const start = new Date(dueAtMs).toISOString();
  const templates = Array.from({ length: count }, (_, index) =>
    stormJob(1, {
      name: `tick${index}`,
      schedule: { cron: '* * * * *', start, timeZone: ZONES[index % ZONES.length] },
    }),
  );
  await api.submitAll(templates);

  say(`  Watching ${counted(count, 'schedule')} wait until ${start}`);
  const leftMs = dueAtMs - Date.now() - 1000;
  if (leftMs < 1000) throw new BenchError('The schedules were due before they had all been submitted.');
  await scope.sleep(Math.max(0, leftMs - IDLE_WINDOW_MS));
  const meter = new Meter(child.pid);
  const windowMs = Math.min(leftMs, IDLE_WINDOW_MS);
  await scope.sleep(windowMs);
  const cpuMs = meter.cpuMs();

  // An answer waits for the commits before it, so the children that it counts are stored.
  const haveFired = async (): Promise<boolean> => (await api.call('getStatus')).jobs >= 2 * count;
  await scope.until('every schedule to fire', haveFired, patienceMs + MINUTE_MS);
  const figures = { firingMs: Date.now() - dueAtMs, restingCpuPercent: cpuMs && (cpuMs * 100) / windowMs };
  return { figures, timeline: [], faults: [] };
}
