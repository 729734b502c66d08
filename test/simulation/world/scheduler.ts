import { DEFAULT_ENGINE_SETTINGS, Engine, type Builder, type EngineOptions, type Lifecycle } from '@paceline/engine';
import { MesosError } from '@paceline/mesos';
import type { Views } from '@paceline/planner';
import { buildBatch } from '@paceline/taskbuilder';
import { Link } from './link.js';
import { StoreClient } from './store.js';
import { ProcessClock } from './time.js';

/** One scheduler process: the real engine, planner, core, acker and task builder, on virtual ports. */
export class Scheduler {
  readonly clock: ProcessClock;
  readonly link: Link;
  readonly store: StoreClient;
  readonly engine: Engine;
  readonly lifecycle: Lifecycle[] = [];
  /** Set once `run` has ended. */
  exit: Error | 'stopped' | undefined;

  constructor(world, url: string) {
    const clock = (this.clock = new ProcessClock(world.time));
    const store = (this.store = new StoreClient(world, clock));
    this.link = new Link(world, clock, store);
    clock.onDeath = () => {
      this.link.unsubscribe();
      // A machine that is lost closes no connection.
      if (!store.isCutOff) store.endSession();
    };
    const ask = async <Answer>(read: () => Answer) => {
      await clock.sleep(world.chance.between(...world.network.latencyMs));
      if (world.network.isDown) throw new MesosError('unreachable', 'The operator API did not answer.');
      if (world.isOperatorApiRefused) throw new MesosError('forbidden', 'The operator API refused.');
      const answer = read();
      await clock.sleep(world.chance.between(...world.network.latencyMs));
      return answer;
    };
    const options: EngineOptions = {
      clock,
      store,
      master: this.link,
      operator: {
        getAgents: () => ask(() => world.mesos.getAgents()),
        getFrameworks: () => ask(() => world.mesos.getFrameworks()),
        getMaintenanceSchedule: () => ask(() => world.mesos.getMaintenanceSchedule()),
        getTasks: () => ask(() => world.mesos.getTasks()),
      },
      builder: builderIn(world, clock, () => this.engine.views!),
      prober: world.readiness.proberIn(clock),
      ownUrl: url,
      settings: { ...DEFAULT_ENGINE_SETTINGS, ...world.settings },
      observer: {
        onLifecycle: (event) => this.lifecycle.push(event),
        onCommitted: ({ notices }) => notices.forEach((notice) => world.noteNotice(notice)),
      },
    };
    this.engine = new Engine(world.sabotage(options));
    this.engine.run().then(
      () => (this.exit = 'stopped'),
      (error) => (this.exit = error),
    );
  }

  get isLeading() {
    return !this.clock.isDead && !this.clock.isFrozen && this.engine.status.role === 'leader';
  }
}

function builderIn({ workers, chance, referee }, clock: ProcessClock, views: () => Views): Builder {
  return {
    concurrency: 2,
    async build(batch) {
      referee.checkPlaced(batch, views());
      await clock.sleep(chance.between(...workers.buildMs));
      if (chance.happens(workers.deathRate)) throw new Error('The worker died.');
      return buildBatch(batch);
    },
  };
}
