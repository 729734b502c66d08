// A reservation that somebody else made, or that an agent had before the test began.
import { v1 } from '@paceline/mesos/codec';
import { FakeMasterError } from '../errors.js';
import { parseResources } from '../resources/agent-syntax.js';
import { withReservations } from '../resources/conversions.js';
import { DYNAMIC, isPlain } from '../resources/kind.js';
import { OperationType, type Operation, type Resource } from '../wire/messages.js';
import type { Agent } from './agent.js';
import { ACCEPTED } from './answer.js';
import type { Cluster } from './cluster.js';
import { convertFree } from './operations.js';

export interface PlantedReservation {
  readonly role: string;
  /** Such as `cpus:1;disk:64`. What is written as `disk(prod):64` is statically reserved, and stays as it is. */
  readonly resources: string;
  readonly principal?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Makes the disk among the resources a volume. */
  readonly persistenceId?: string | undefined;
  /** Default `data`. */
  readonly containerPath?: string | undefined;
}

export function plantReservation(cluster: Cluster, agent: Agent, planted: PlantedReservation): void {
  const { role, principal, persistenceId, containerPath = 'data' } = planted;
  const labels = planted.labels && { labels: Object.entries(planted.labels).map(([key, value]) => ({ key, value })) };
  const apply = (operation: Operation): void => {
    const { status, text } = convertFree(cluster, agent.id, operation, {});
    if (status !== ACCEPTED.status) throw new FakeMasterError('bad-fault', `Cannot reserve that. ${text ?? ''}.`);
  };
  const given = parseResources(planted.resources);
  const fixed = given.filter((resource) => !isPlain({ ...resource, disk: undefined }));
  const resources = given
    .filter((resource) => !fixed.includes(resource))
    .map((resource): Resource => {
      const { scalar, ranges, set } = resource;
      return { ...withReservations(resource, [{ type: DYNAMIC, role, principal, labels }]), scalar, ranges, set };
    });
  if (resources.length > 0) apply({ type: OperationType.RESERVE, reserve: { resources } });
  if (persistenceId === undefined) return;

  const persistence = { id: persistenceId, principal };
  const volume = { container_path: containerPath, mode: v1.Volume.Mode.RW };
  const volumes = [...resources, ...fixed]
    .filter(({ name }) => name === 'disk')
    .map((resource) => ({ ...resource, disk: { source: resource.disk?.source, persistence, volume } }));
  try {
    apply({ type: OperationType.CREATE, create: { volumes } });
  } catch (error) {
    if (resources.length > 0) apply({ type: OperationType.UNRESERVE, unreserve: { resources } });
    throw error;
  }
}
