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
  undo?(service: LargeService): Promise<void>;
}

function scaling(instancesFor: (tasks: number) => number): Operation {
  return {
    apply: (service) => service.scale(instancesFor(service.tasks)).then(() => service.untilSwept()),
    finish: (service) => service.untilRunning(instancesFor(service.tasks)),
    undo: (service) => service.scale(service.tasks),
  };
}

/** Replacing one task at a time would take days, so the rollout is undone once it has begun. */
function rolling(begin: (service: LargeService) => Promise<void>): Operation {
  return {
    async apply(service, before) {
      await begin(service);
      await service.until('every task to be outdated or replaced', ({ job, books }) => {
        const replaced = books.launched - before.launched;
        return job?.rollout !== undefined && job.sweeping !== true && job.rollout.outdated + replaced >= service.tasks;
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
      async ({ books }) => books.updatesSent - before.updatesSent >= service.tasks && (await api.unreconciled()) === 0,
    );
  },
};

export const OPERATIONS: Readonly<Record<OperationName, Operation>> = {
  scaleUp: {
    // The service is as large as a job may be, so it first makes room for one more.
    prepare: (service) => service.scale(service.tasks - 1).then(() => service.untilRunning(service.tasks - 1)),
    ...scaling((tasks) => tasks),
  },
  scaleDown: scaling((tasks) => tasks - 1),
  update: rolling((service) => service.submit({ command: './run --updated' })),
  restart: rolling((service) => service.order('restart')),
  reconciliation,
  halve: scaling((tasks) => Math.floor(tasks / 2)),
  fleetStop: {
    apply: (service) => service.orderFleet('STOP_REQUESTED').then(() => service.untilSwept()),
    finish: (service) => service.untilRunning(0),
    undo: (service) => service.orderFleet('START_REQUESTED'),
  },
  stop: {
    apply: (service) => service.order('stop').then(() => service.untilSwept()),
    finish: (service) => service.untilRunning(0),
    undo: (service) => service.order('start'),
  },
  // Nothing undoes this, so it has to be the last.
  delete: {
    apply: (service) => service.delete().then(() => service.untilSwept()),
    finish: (service) => service.until('the job to be gone', ({ job, books }) => !job && books.running === 0),
  },
};
