// Resources on their way out: as messages, and as the text of Mesos' errors.
import { v1 } from '@paceline/mesos/codec';
import { int64, sent, ValueType, type Resource } from '../wire/messages.js';
import { DYNAMIC, type Kind, type Reservation } from './kind.js';
import type { Amount, Pool } from './pool.js';
import { pairsOf } from './ranges.js';

/** `refined` has `reservations`, `legacy` has `role` and `reservation`, and the operator API shows `both`. */
export type ResourceFormat = 'refined' | 'legacy' | 'both';

export function toResources(pool: Pool, format: ResourceFormat, allocatedTo?: string): Resource[] {
  const allocation = allocatedTo === undefined ? undefined : { role: allocatedTo };
  return pool.amounts.map(({ kind, thousandths, ranges, items }) => {
    const hasLegacyForm = format !== 'refined' && kind.reservations.length <= 1;
    const dynamic = hasLegacyForm && kind.reservations[0]?.type === DYNAMIC ? kind.reservations[0] : undefined;
    return {
      name: kind.name,
      type: kind.type,
      scalar: kind.type === ValueType.SCALAR ? { value: thousandths / 1000 } : undefined,
      ranges: ranges.length > 0 ? { range: pairsOf(ranges).map(toRange) } : undefined,
      set: items.length > 0 ? { item: [...items] } : undefined,
      role: hasLegacyForm ? (kind.role ?? '*') : undefined,
      reservation: dynamic && { principal: dynamic.principal, labels: dynamic.labels },
      reservations: format === 'legacy' ? undefined : (kind.reservations as Reservation[]),
      disk: kind.disk,
      revocable: kind.isRevocable ? {} : undefined,
      shared: kind.isShared ? {} : undefined,
      provider_id: kind.providerId === undefined ? undefined : { value: kind.providerId },
      allocation_info: allocation,
    };
  });
}

function toRange([begin, end]: [number, number]): v1.Value.Range.$Properties {
  return { begin: int64(begin), end: int64(end) };
}

export function describePool(pool: Pool, allocatedTo?: string): string {
  return (
    pool.amounts.map((amount) => describeKind(amount.kind, allocatedTo) + describeQuantity(amount)).join('; ') || '{}'
  );
}

export function describeKind(kind: Kind, allocatedTo?: string): string {
  return [
    kind.name,
    allocatedTo === undefined ? '' : `(allocated: ${allocatedTo})`,
    kind.reservations.length > 0 ? `(reservations: [${kind.reservations.map(describeReservation).join(', ')}])` : '',
    kind.disk ? `[${describeDisk(kind.disk)}]` : '',
    kind.isRevocable ? '{REV}' : '',
    kind.isShared ? '<SHARED>' : '',
    ':',
  ].join('');
}

function describeQuantity({ kind, thousandths, ranges, items }: Amount): string {
  if (kind.type === ValueType.SCALAR) return String(thousandths / 1000);
  if (kind.type === ValueType.SET) return `{${items.join(', ')}}`;
  const spans = pairsOf(ranges).map((pair) => pair.join('-'));
  return `[${spans.join(', ')}]`;
}

function describeReservation({ type, role, principal, labels }: Reservation): string {
  const pairs = labels?.labels?.map((label) => [label.key, sent(label, 'value')].filter(Boolean).join(': '));
  const parts = [type === DYNAMIC ? 'DYNAMIC' : 'STATIC', role, principal, pairs && `{${pairs.join(', ')}}`];
  return `(${parts.filter(Boolean).join(',')})`;
}

function describeDisk({ source, persistence, volume }: v1.Resource.DiskInfo.$Properties): string {
  const root = source?.mount?.root ?? source?.path?.root;
  const from = source && [v1.Resource.DiskInfo.Source.Type[source.type], root].filter(Boolean).join(':');
  return [from, persistence?.id].filter(Boolean).join(',') + (volume ? `:${volume.container_path}` : '');
}
