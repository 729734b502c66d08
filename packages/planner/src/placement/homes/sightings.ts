import { equalLabels, type Storage } from '@paceline/core';
import type { Agent } from '../../cluster/agent.js';
import type { VolumeRecord } from '../../records/volumes.js';
import { covers, larger, NOTHING } from '../../volumes/amounts.js';
import type { Volume } from '../../volumes/home.js';
import { ownerInId } from '../../volumes/ids.js';
import type { HomeNeeds } from './needs.js';
import { isVolumeOf, labelledIn, labelsFor, reservedIn, showsVolume } from './shown.js';

const MAX_REMEMBERED = 10_000;

/** Brings the records up to date with what Mesos shows. It sends nothing, so it goes on while a store is held. */
export class Sightings {
  readonly #around: HomeNeeds;
  readonly #applied = new WeakSet<Storage>();
  /** Mesos shows a DESTROY as done before the agent has it, and undoes one that never arrives. */
  readonly #destroyed = new Map<string, VolumeRecord>();
  /** They are listed with reservations of ours that have no record. */
  readonly withLeftovers = new Set<Agent>();

  constructor(around: HomeNeeds) {
    this.#around = around;
  }

  noteOffered(agent: Agent, storage: Storage): void {
    for (const shown of storage.volumes) {
      const destroyed = this.#destroyed.get(shown.id);
      if (destroyed && this.#destroyed.delete(shown.id)) this.#around.volumes.add({ ...destroyed, destroy: 'asked' });
      this.#noteVolume(agent, shown);
    }
  }

  /** The list also has what tasks hold, and comes while offers are suppressed. It can be a little out of date. */
  noteListed(agent: Agent): void {
    const { volumes } = this.#around;
    const { id: agentId, storage, presence } = agent.info;
    const isActive = presence === 'active';
    if (isActive && this.leftoversIn(storage).length > 0) this.withLeftovers.add(agent);
    else this.withLeftovers.delete(agent);
    if (!isActive || this.#applied.has(storage)) return;
    if (storage.volumes.length + storage.reservations.length > 0) this.#applied.add(storage);

    for (const orphan of volumes.orphans.values())
      if (orphan.agentId === agentId && !showsVolume([storage], orphan)) volumes.orphans.delete(orphan.id);
    for (const shown of storage.volumes) {
      if (this.#destroyed.has(shown.id)) continue;
      const volume = this.#noteVolume(agent, shown);
      const listed = volume ? reservedIn([storage], volume.record) : NOTHING;
      if (volume && !covers(volume.record.reservedMilli, listed))
        volumes.save(volume, { reservedMilli: larger(volume.record.reservedMilli, listed) });
    }
  }

  noteDestroyed(volume: Volume): void {
    const [oldest] = this.#destroyed.keys();
    if (oldest !== undefined && this.#destroyed.size >= MAX_REMEMBERED) this.#destroyed.delete(oldest);
    this.#destroyed.set(volume.record.id, volume.record);
    this.#around.volumes.remove(volume);
  }

  /** The labels of our reservations that have no record. */
  leftoversIn(storage: Storage): Pick<VolumeRecord, 'id' | 'frameworkId'>[] {
    const { controls, volumes } = this.#around;
    return labelledIn(storage).filter(
      ({ id, frameworkId }) =>
        !volumes.byId.has(id) && frameworkId === (this.#destroyed.get(id)?.frameworkId ?? controls.record.frameworkId),
    );
  }

  #noteVolume(agent: Agent, shown: Storage['volumes'][number]): Volume | undefined {
    const { cluster, volumes } = this.#around;
    const volume = volumes.byId.get(shown.id);
    if (!volume) this.#noteUnrecorded(agent, shown);
    if (!volume || !isVolumeOf(volume.record, shown)) return undefined;
    const { id: agentId, hostname } = agent.info;
    const { record } = volume;
    if (record.agentId !== agentId) {
      // A copy of the disk on another host must not draw the instance away.
      if (record.hostname !== hostname && cluster.agents.get(record.agentId)?.info.presence === 'active')
        return undefined;
      volumes.save(volume, { agentId, hostname });
    }
    if (record.phase === 'creating') volumes.save(volume, { phase: 'created', sizeMiB: shown.sizeMiB });
    return volume;
  }

  #noteUnrecorded({ info }: Agent, { id, labels, role, type, sizeMiB }: Storage['volumes'][number]): void {
    const { frameworkId } = this.#around.controls.record;
    if (frameworkId === undefined || role === undefined) return;
    const owner = ownerInId(id, frameworkId);
    const isOurs = equalLabels(labels, owner && equalLabels(labels, {}) ? {} : labelsFor({ id, frameworkId }));
    if (!isOurs) return;
    this.#around.volumes.orphans.set(id, {
      ...(owner ?? { job: '', instance: 0, name: id }),
      ...{ id, diskType: type, askedMiB: sizeMiB, sizeMiB, role, frameworkId },
      ...{ agentId: info.id, hostname: info.hostname, phase: 'used', reservedMilli: NOTHING },
    });
  }
}
