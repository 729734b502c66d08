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

/** By default its garbage collector has four, which take the cores from the framework that is being timed. */
const ONE_HELPER_THREAD = '--v8-pool-size=1';

export async function startMaster(scope: Scope, plan: MasterPlan): Promise<MasterProcess> {
  const heapArgs = plan.maxHeapMiB === undefined ? [] : [`--max-old-space-size=${plan.maxHeapMiB}`];
  const child = new Child(scope, process.execPath, [ONE_HELPER_THREAD, ...heapArgs, MASTER_PATH], {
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
