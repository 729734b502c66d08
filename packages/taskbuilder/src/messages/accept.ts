import { v1 } from '@paceline/mesos/codec';
import { tags } from '@paceline/mesos/wire';
import type { PooledOffers } from '../offers.js';
import type { Writer } from '../wire/writer.js';

const { Call } = tags.scheduler;
const { Accept } = Call;
const { Operation } = tags.Offer;

export const TASK_INFOS = Operation.Launch.task_infos;

/** All of a Call but its framework id: an ACCEPT of the offers, with one LAUNCH of what `writeTasks` writes. That returns any further operations, each encoded. */
export function writeAccept(
  out: Writer,
  offers: PooledOffers,
  refuseSeconds: number,
  writeTasks: () => readonly Uint8Array[],
): void {
  out.uint32(Call.type).uint32(v1.scheduler.Call.Type.ACCEPT);
  const accept = out.openLong(Call.accept);
  for (const id of offers.offerIds) out.span(Accept.offer_ids, id);
  const operationStart = out.length;
  const operation = out.openLong(Accept.operations);
  out.uint32(Operation.type).uint32(v1.Offer.Operation.Type.LAUNCH);
  const launch = out.openLong(Operation.launch);
  const further = writeTasks();
  if (out.length > launch) {
    out.closeLong(launch);
    out.closeLong(operation);
  } else {
    // Mesos takes an ACCEPT without operations as a decline, and warns about an empty LAUNCH.
    out.length = operationStart;
  }
  for (const bytes of further) out.uint32(Accept.operations).bytes(bytes);
  const filters = out.open(Accept.filters);
  out.uint32(tags.Filters.refuse_seconds).double(refuseSeconds);
  out.close(filters);
  out.closeLong(accept);
}
