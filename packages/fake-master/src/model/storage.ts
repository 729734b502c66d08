// What agents really have on their disks, whatever the master believes.
import type { VolumeLink } from '../execute/volume-folders.js';
import { DYNAMIC } from '../resources/kind.js';
import { Pool } from '../resources/pool.js';
import { summarizeAmount, type ResourceSummary } from '../resources/summary.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';

export interface ReservationSummary extends ResourceSummary {
  readonly agentId: string;
  readonly hostname: string;
}

export interface VolumeSummary extends ReservationSummary {
  readonly persistenceId: string;
  /** The tasks that have it and have not ended. */
  readonly liveTaskIds: readonly string[];
}

function hosts(cluster: Cluster): Agent[] {
  return [...cluster.agents.values()].filter(({ isReplaced }) => !isReplaced);
}

export function reservationsIn(cluster: Cluster): ReservationSummary[] {
  return hosts(cluster).flatMap(({ id: agentId, hostname, checkpointed }) =>
    checkpointed.amounts
      .filter(({ kind }) => kind.reservations.at(-1)?.type === DYNAMIC)
      .map((amount) => ({ ...summarizeAmount(amount), agentId, hostname })),
  );
}

export function volumesIn(cluster: Cluster): VolumeSummary[] {
  return hosts(cluster).flatMap((agent) =>
    agent.checkpointed.amounts.flatMap((amount) => {
      const persistenceId = amount.kind.disk?.persistence?.id;
      if (persistenceId === undefined) return [];
      const liveTaskIds = cluster.loadOn(agent).liveTaskIdsWith(new Pool([amount]));
      return { ...summarizeAmount(amount), agentId: agent.id, hostname: agent.hostname, persistenceId, liveTaskIds };
    }),
  );
}

/** Removes the files of the volumes among these resources. */
export function eraseVolumes(cluster: Cluster, agent: Agent, resources: Pool): void {
  for (const { kind } of resources.amounts)
    if (kind.disk?.persistence) cluster.volumeFolders?.erase(agent.config.hostNumber, kind);
}

/** Where tasks really run, the folder of each volume among the resources, by its path in the sandbox. */
export function volumeFoldersOf(cluster: Cluster, agent: Agent, resources: Pool): VolumeLink[] | undefined {
  return cluster.volumeFolders?.linksOf(agent.config.hostNumber, resources);
}
