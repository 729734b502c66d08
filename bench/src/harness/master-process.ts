// The fake master, in a process of its own, so that its work is never counted as the scheduler's.
import { MASTER_PATH } from '../paths.js';
import { Child } from './child.js';
import type { MasterAnswer, MasterCommands, MasterPlan, MasterRequest } from './master-protocol.js';
import type { Scope } from './scope.js';

type Call = <Name extends keyof MasterCommands>(
  command: Name,
  ...args: Parameters<MasterCommands[Name]>
) => Promise<Awaited<ReturnType<MasterCommands[Name]>>>;

export interface MasterProcess {
  readonly url: string;
  readonly pid: number;
  readonly call: Call;
}

/** The master's helper threads take the cores from the framework that is being timed, so they get little to do. */
const V8_FLAGS = [
  '--v8-pool-size=1',
  // Threads that collect together spin while they wait for each other.
  '--no-parallel-scavenge',
  // In a run of seconds, compiling large inlined functions costs more than they save.
  '--max-inlined-bytecode-size-cumulative=100',
  // With a young generation of full size, V8 learns early to put long-lived tasks straight into the old one.
  '--min-semi-space-size=16',
  // Collecting the old generation stops the master for up to 100 ms, which would count as the framework's latency.
  '--initial-old-space-size=1024',
];

export async function startMaster(scope: Scope, plan: MasterPlan): Promise<MasterProcess> {
  const heapArgs = plan.maxHeapMiB === undefined ? [] : [`--max-old-space-size=${plan.maxHeapMiB}`];
  const child = new Child(scope, process.execPath, [...V8_FLAGS, ...heapArgs, MASTER_PATH], {
    name: 'The master',
    ipc: true,
  });
  const waiting = new Map<number, { resolve: (value: unknown) => void; reject: (error: Error) => void }>();
  child.process.on('message', ({ id, value }: MasterAnswer) => {
    waiting.get(id)?.resolve(value);
    waiting.delete(id);
  });
  child.process.on('close', () => {
    for (const { reject } of waiting.values()) reject(new Error('The master ended.'));
  });

  let lastId = 0;
  const call = ((command, ...args) =>
    new Promise<unknown>((resolve, reject) => {
      const request: MasterRequest = { id: ++lastId, command, args };
      waiting.set(request.id, { resolve, reject });
      child.process.send(request, (error) => {
        if (error) reject(error);
      });
    })) as Call;
  return { url: await call('start', plan), pid: child.pid, call };
}
