import { v1 } from '@paceline/mesos/codec';
import type { PooledOffers } from '../offers.js';
import { Accept, Call, ONLY, Operation } from '../wire/fields.js';
import type { Writer } from '../wire/writer.js';

/** Of `Launch`. */
export const TASK_INFOS = ONLY;

/** All of a Call but its framework id: an ACCEPT of the offers, with one LAUNCH of what `writeTasks` writes. */
export function writeAccept(out: Writer, offers: PooledOffers, refuseSeconds: number, writeTasks: () => void): void {
  out.varint(Call.type, v1.scheduler.Call.Type.ACCEPT);
  const accept = out.openLong(Call.accept);
  for (const id of offers.offerIds) out.span(Accept.offer_ids, id);
  const operationStart = out.length;
  const operation = out.openLong(Accept.operations);
  out.varint(Operation.type, v1.Offer.Operation.Type.LAUNCH);
  const launch = out.openLong(Operation.launch);
  writeTasks();
  if (out.length > launch) {
    out.closeLong(launch);
    out.closeLong(operation);
  } else {
    // Mesos takes an ACCEPT without operations as a decline, and warns about an empty LAUNCH.
    out.length = operationStart;
  }
  const filters = out.open(Accept.filters);
  out.double(ONLY, refuseSeconds);
  out.close(filters);
  out.closeLong(accept);
}
