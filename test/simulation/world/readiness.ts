// What tasks answer to the scheduler's own probes, and the referee's rules for readiness.
import type { Prober } from '@paceline/engine';
import { taskOutlineOf } from '@paceline/jobspec';
import type { CheckResult, StatusUpdate } from '@paceline/mesos/codec';
import type { Probe, Views } from '@paceline/planner';
import { parseTaskId } from '@paceline/taskbuilder';
import type { ProcessClock } from './time.js';
import type { Watched } from './watched.js';

export class Readiness {
  /** What a running task answers. With `silence` the probe hangs. */
  answer: (probe: Probe) => CheckResult | 'silence' | undefined = () => undefined;
  readonly probes: (Probe & { atMs: number })[] = [];
  mostAtOnce = 0;
  readonly #world: Watched;
  readonly #havePassed = new Set<string>();

  constructor(world: Watched) {
    this.#world = world;
  }

  proberIn(clock: ProcessClock): Prober {
    const underWay = new Set<Probe>();
    return {
      probe: async (probe, signal) => {
        this.#checkProbe(probe);
        this.probes.push({ ...probe, atMs: this.#world.time.nowMs });
        this.mostAtOnce = Math.max(this.mostAtOnce, underWay.add(probe).size);
        this.#world.referee.require(underWay.size <= 256, 'More than 256 probes are under way');
        signal.addEventListener('abort', () => underWay.delete(probe));
        await clock.sleep(2);
        const usual = probe.path === undefined ? { connected: true } : { statusCode: 200 };
        const answer = this.answer(probe) ?? usual;
        if (answer === 'silence') return new Promise(() => {});
        const isRunning = this.#world.mesos.runningTasks().some(({ taskId }) => taskId === probe.taskId);
        const result = isRunning ? answer : { connected: false };
        if (this.#isPass(probe.taskId, result)) this.#havePassed.add(probe.taskId);
        underWay.delete(probe);
        return result;
      },
    };
  }

  /** As the master sends it. */
  noteUpdate({ taskId, check }: StatusUpdate) {
    if (check && this.#isPass(taskId, check)) this.#havePassed.add(taskId);
  }

  checkAck({ taskId, state, reason, check }: StatusUpdate) {
    const { store, referee } = this.#world;
    const stored = this.#stored(taskId);
    if (!check || state !== 'TASK_RUNNING' || reason !== 'REASON_TASK_CHECK_STATUS_UPDATED') return;
    if (stored?.status.state !== 'running' || !stored.status.readiness) return;
    // A pod's readiness is that of all its members together.
    if (stored.status.members) return;
    // Reconciliation may have brought a later result since.
    const wasStored = store.writes.some(
      (write) =>
        write.type === 'statuses' &&
        write.runs.includes(stored.run) &&
        (write.status.readiness?.state === 'passing') === this.#isPass(taskId, check),
    );
    referee.require(wasStored, `The check of ${taskId} was acknowledged before it was stored`);
  }

  checkEndpoints(views: Views) {
    for (const { taskId } of views.endpoints().flatMap(({ endpoints }) => endpoints)) {
      const mayServe = !this.#checkOf(taskId) || this.#havePassed.has(taskId);
      this.#world.referee.require(mayServe, `${taskId} is in the endpoints, and never passed its readiness check`);
    }
  }

  #checkProbe({ taskId, hostname, port }: Probe) {
    const { referee, mesos } = this.#world;
    const stored = this.#stored(taskId);
    referee.require(
      stored?.hostname === hostname && stored.ports.includes(port),
      `A probe of ${taskId} went to ${hostname}:${port}, which is not its own`,
    );
    referee.require(!mesos.infoOf(taskId)?.check, `${taskId} was probed, although Mesos checks it`);
    referee.require(stored?.status.readiness?.state !== 'passing', `${taskId} was probed after it had passed`);
  }

  #isPass(taskId: string, result: CheckResult) {
    if (result === 'empty') return false;
    if (!('statusCode' in result)) return 'exitCode' in result ? result.exitCode === 0 : result.connected;
    const check = this.#checkOf(taskId);
    const statuses = check?.type === 'http' ? check.statuses : undefined;
    return statuses?.includes(result.statusCode) ?? (result.statusCode >= 200 && result.statusCode <= 399);
  }

  #checkOf(taskId: string) {
    const stored = this.#stored(taskId);
    const spec = stored && this.#world.store.database.versions.get(`${stored.jobId}/${stored.version}`)?.spec;
    return spec && taskOutlineOf(spec, stored.instance).readiness;
  }

  #stored(taskId: string) {
    return this.#world.store.database.tasks.get(parseTaskId(taskId)?.run ?? -1);
  }
}
