// A program that times one hot loop alone: `loop.js NAME MASTER TASKS UNTIMED_TASKS`. It prints its figures as JSON.
import type { Figures } from './report/result.js';
import { buildFromTemplates, buildTasks, protobufjsBuilder } from './tricks/building.js';
import { acceptWithClient, acceptWithUndici, acknowledgeInBatches, acknowledgeWithUndici } from './tricks/calls.js';
import { readUpdates, readUpdatesWithProtobufjs } from './tricks/events.js';

/** One that builds returns how many bytes it built. */
type Loop = (tasks: number, master: string) => number | Promise<void>;

const LOOPS = {
  building: (tasks) => buildTasks(tasks, buildFromTemplates),
  plainBuilding: (tasks) => buildTasks(tasks, protobufjsBuilder()),
  accepts: acceptWithClient,
  plainAccepts: acceptWithUndici,
  updates: readUpdates,
  plainUpdates: readUpdatesWithProtobufjs,
  acks: acknowledgeInBatches,
  plainAcks: acknowledgeWithUndici,
} as const satisfies Record<string, Loop>;

export type LoopName = keyof typeof LOOPS;

const [name, master = '', ...counts] = process.argv.slice(2);
const [tasks = 1, untimedTasks = 0] = counts.map(Number);
const loop: Loop = LOOPS[name as LoopName];
if (untimedTasks > 0) await loop(untimedTasks, master);
const [startMs, cpuBefore] = [performance.now(), process.cpuUsage()];
const bytes = await loop(tasks, master);
const { user, system } = process.cpuUsage(cpuBefore);
const figures: Figures = {
  tasksPerSecond: (tasks * 1000) / (performance.now() - startMs),
  cpuUsPerTask: (user + system) / tasks,
  bytesPerTask: typeof bytes === 'number' ? bytes / tasks : undefined,
};
// The loops leave their connections open.
process.stdout.write(JSON.stringify(figures), () => process.exit());
