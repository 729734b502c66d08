// What the target `stall` does to a large service. Each operation starts with all of its tasks running and current.
import type { Books } from '../harness/master-protocol.js';
import type { OperationName } from '../report/measures.js';
import type { LargeService } from './large-service.js';

export interface Operation {
  /** It is not timed. */
  prepare?(service: LargeService): Promise<void>;
  /** Returns once the change has reached every task. `before` is the master's books at the start. */
  apply(service: LargeService, before: Books): Promise<void>;
  /** Returns once the launches and kills that follow from the change are done. They are timed too. */
  finish?(service: LargeService): Promise<void>;
  /** Brings every task back, and is not timed. */
  readonly undo?: ((service: LargeService) => Promise<void>) | undefined;
}

/** Of the tasks that must go. To kill a million at the default pace would take 200 s. */
const KILLED_SHARE = 0.02;

const scaleUp: Operation = {
  // The service is as large as a job may be, so it first makes room for one more.
  prepare: (service) => service.scale(service.tasks - 1).then(() => service.untilRunning(service.tasks - 1)),
  apply: (service) => service.scale(service.tasks).then(() => service.untilSwept()),
  finish: (service) => service.untilRunning(service.tasks),
};

interface Shrinking {
  /** How many of the service's tasks stay. */
  readonly keptOf: (tasks: number) => number;
  readonly begin: (service: LargeService, kept: number) => Promise<void>;
  readonly undo?: Operation['undo'];
}

/** Once the scheduler counts each task that must go as stopping, and has killed some, the master ends the rest. */
function shrinking({ keptOf, begin, undo }: Shrinking): Operation {
  return {
    async apply(service) {
      const kept = keptOf(service.tasks);
      await begin(service, kept);
      await service.until('the change to reach every task', ({ job }) =>
        job ? !job.sweeping && job.counts.running === kept : undo === undefined,
      );
    },
    async finish(service) {
      const kept = keptOf(service.tasks);
      const killed = Math.ceil((service.tasks - kept) * KILLED_SHARE);
      await service.until('the first kills', ({ books }) => books.running <= service.tasks - killed);
      await service.rig.master.call('endTasksFrom', kept);
      // Only a deletion has no way back.
      if (undo) await service.untilRunning(kept);
      else await service.until('the job to be gone', ({ job, books }) => !job && books.running === 0);
    },
    undo,
  };
}

function scalingDown(keptOf: Shrinking['keptOf']): Operation {
  return shrinking({
    keptOf,
    begin: (service, kept) => service.scale(kept),
    undo: (service) => service.scale(service.tasks),
  });
}

/** Replacing one task at a time would take days, so the rollout is undone once it has begun. */
function rolling(begin: (service: LargeService) => Promise<void>): Operation {
  return {
    async apply(service, before) {
      await begin(service);
      await service.until('every task to be outdated or replaced', ({ job, books }) => {
        const replaced = books.launched - before.launched;
        return job?.rollout !== undefined && !job.sweeping && job.rollout.outdated + replaced >= service.tasks;
      });
    },
    finish: (service) =>
      service.until('the first task to be replaced', ({ job }) => (job?.rollout?.outdated ?? NaN) < service.tasks),
    undo: (service) => service.order('rollback'),
  };
}

const reconciliation: Operation = {
  async apply(service, before) {
    const { master, api } = service.rig;
    await master.call('dropStream');
    await service.until(
      'every task to be reconciled',
      async ({ books }) =>
        books.updatesSent - before.updatesSent >= service.tasks && (await api.call('getRecovery')).unreconciled === 0,
    );
  },
};

export const OPERATIONS: Readonly<Record<OperationName, Operation>> = {
  scaleUp,
  scaleDown: scalingDown((tasks) => tasks - 1),
  update: rolling((service) => service.submit({ command: './run --updated' })),
  restart: rolling((service) => service.order('restart')),
  reconciliation,
  halve: scalingDown((tasks) => Math.floor(tasks / 2)),
  fleetStop: shrinking({
    keptOf: () => 0,
    begin: (service) => service.orderFleet('STOP_REQUESTED'),
    undo: (service) => service.orderFleet('START_REQUESTED'),
  }),
  stop: shrinking({
    keptOf: () => 0,
    begin: (service) => service.order('stop'),
    undo: (service) => service.order('start'),
  }),
  // Nothing undoes this, so it has to be the last.
  delete: shrinking({ keptOf: () => 0, begin: (service) => service.delete() }),
};
