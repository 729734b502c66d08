// The referee's rules for volumes. They read the calls that really leave, and what the agents really hold.
import { FRAMEWORK_LABEL, labelsOf, VOLUME_LABEL } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { parseTaskId } from '@paceline/taskbuilder';
import type { SentCall } from './link.js';
import type { Watched } from './watched.js';

const { Type } = v1.Offer.Operation;

export class VolumeRules {
  /** The ids that an operator has asked to destroy, and to forget. */
  readonly destroyed = new Set<string>();
  readonly forgotten = new Set<string>();
  readonly #world: Watched;
  /** By pool, job, instance and name: the volume that its last task had. */
  readonly #lastHad = new Map<string, string>();

  constructor(world: Watched) {
    this.#world = world;
  }

  checkSent({ operations }: SentCall) {
    for (const operation of operations) {
      const { reserve, unreserve, create, destroy, launch, launch_group } = operation;
      const changed = reserve?.resources ?? unreserve?.resources ?? create?.volumes ?? destroy?.volumes ?? [];
      for (const resource of changed) this.#checkChange(operation.type!, resource);
      for (const task of launch?.task_infos ?? launch_group?.task_group.tasks ?? []) this.#checkLaunch(task);
    }
  }

  checkAgents() {
    const seen = new Set<string>();
    for (const { persistenceId, liveTaskIds } of this.#world.mesos.volumes()) {
      this.#require(liveTaskIds.length <= 1, `${liveTaskIds.join(' and ')} share the volume ${persistenceId}`);
      this.#require(seen.size < seen.add(persistenceId!).size, `The volume ${persistenceId} exists twice`);
    }
  }

  #require(holds: unknown, breach: string) {
    this.#world.referee.require(holds, breach);
  }

  #recordOf(id: string | undefined) {
    return this.#world.store.database.volumes.get(id ?? '');
  }

  /** Volumes keep their labels through a framework reset. */
  #wasOurs(frameworkId: string | undefined) {
    const { writes } = this.#world.store;
    return (
      !!frameworkId && writes.some((write) => write.type === 'scheduler' && write.record.frameworkId === frameworkId)
    );
  }

  #checkChange(type: v1.Offer.Operation.Type, resource: v1.Resource.$Properties) {
    const labels = labelsOf(resource);
    const id = resource.disk?.persistence?.id ?? labels[VOLUME_LABEL];
    const isStatic = (type === Type.CREATE || type === Type.DESTROY) && Object.keys(labels).length === 0;
    const isOurs = isStatic || this.#wasOurs(labels[FRAMEWORK_LABEL]);
    this.#require(isOurs, `${Type[type]} touched a reservation that is not ours`);
    if (type === Type.DESTROY) {
      this.#require(this.destroyed.has(id), `The volume ${id} was destroyed unasked`);
      return;
    }
    const wasStored = this.#world.store.writes.some((write) => write.type === 'volume' && write.record.id === id);
    this.#require(wasStored || type === Type.UNRESERVE, `${Type[type]} left before the record of ${id} was stored`);
    if (type === Type.CREATE)
      this.#require(this.#recordOf(id)?.phase !== 'used', `An empty volume took the place of ${id}`);
  }

  #checkLaunch({ task_id: { value: taskId }, resources = [] }: v1.TaskInfo.$Properties) {
    const { tasks, versions } = this.#world.store.database;
    const task = tasks.get(parseTaskId(taskId)?.run ?? -1);
    if (!task) return;
    for (const resource of resources ?? []) {
      const labels = labelsOf(resource);
      const id = resource.disk?.persistence?.id ?? labels[VOLUME_LABEL];
      if (id === undefined) continue;
      const isOwn = id.startsWith(`${task.job}.${task.instance}.`);
      this.#require(isOwn, `${taskId} took ${resource.name} that is reserved for ${id}`);
    }
    const spec = versions.get(`${task.jobId}/${task.version}`)?.spec;
    for (const { name, path } of spec?.persistentVolumes ?? []) {
      const id = resources?.find(({ disk }) => disk?.volume?.container_path === path)?.disk?.persistence?.id;
      this.#require(id, `${taskId} was launched without its volume ${name}`);
      const key = `${spec!.pool} ${task.job} ${task.instance} ${name}`;
      const before = this.#lastHad.get(key) ?? id!;
      const mayLeave = this.destroyed.has(before) || this.forgotten.has(before);
      this.#require(id === before || mayLeave, `${taskId} left its data in ${before}`);
      this.#lastHad.set(key, id!);
    }
  }
}
