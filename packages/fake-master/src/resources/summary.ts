// Reserved resources as plain data, for a test to look at.
import { v1 } from '@paceline/mesos/codec';
import { sent } from '../wire/messages.js';
import { DYNAMIC } from './kind.js';
import type { Amount } from './pool.js';
import { countOf } from './ranges.js';

export interface ResourceSummary {
  readonly name: string;
  /** A scalar's value, or how many ports or items there are. */
  readonly amount: number;
  /** This and the next three describe its last reservation. */
  readonly role: string;
  readonly isDynamic: boolean;
  readonly principal: string | undefined;
  readonly labels: Readonly<Record<string, string>>;
  /** Not set for the root disk. */
  readonly diskType: keyof typeof v1.Resource.DiskInfo.Source.Type | undefined;
  readonly diskRoot: string | undefined;
  readonly persistenceId: string | undefined;
  readonly containerPath: string | undefined;
}

export function summarizeAmount({ kind, thousandths, ranges, items }: Amount): ResourceSummary {
  const reservation = kind.reservations.at(-1);
  const source = kind.disk?.source ?? undefined;
  const labels = reservation?.labels?.labels ?? [];
  return {
    name: kind.name,
    amount: thousandths / 1000 + countOf(ranges) + items.length,
    role: kind.role ?? '*',
    isDynamic: reservation?.type === DYNAMIC,
    principal: reservation && sent(reservation, 'principal'),
    labels: Object.fromEntries(labels.map(({ key, value }) => [key, value ?? ''])),
    diskType: source && (v1.Resource.DiskInfo.Source.Type[source.type] as ResourceSummary['diskType']),
    diskRoot: source?.mount?.root ?? source?.path?.root ?? undefined,
    persistenceId: kind.disk?.persistence?.id,
    containerPath: kind.disk?.volume?.container_path,
  };
}
