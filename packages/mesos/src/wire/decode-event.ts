import { decodeOffers, encodedOffers } from './decode-offers.js';
import { maintenanceWindow, type OperationState, type SchedulerEvent } from './events.js';
import { FieldReader } from './field-reader.js';
import { tags, v1 } from './messages.js';
import { UpdateReader } from './update-reader.js';

const { Event } = v1.scheduler;
const EVENT = tags.scheduler.Event;
const OFFERS_TYPE: number = Event.Type.OFFERS;
const UNKNOWN: SchedulerEvent = { type: 'unknown' };

const updates = new UpdateReader();

/** Decodes one record of the stream. Never throws: what cannot be read is an 'unknown' event. */
export function decodeEvent(bytes: Uint8Array): SchedulerEvent {
  const record = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (updates.add(record, 0, record.length)) return { type: 'update', update: updates.take().at(0) };
  const read = readRecord(record);
  return Array.isArray(read) ? { type: 'offers', offers: decodeOffers(read) } : read;
}

/** Reads any record but an update. For OFFERS it gives the offers still encoded, since there may be thousands. */
export function readRecord(bytes: Buffer): SchedulerEvent | Buffer[] {
  try {
    return decode(bytes);
  } catch {
    return UNKNOWN;
  }
}

function decode(bytes: Buffer): SchedulerEvent | Buffer[] {
  const field = new FieldReader(bytes);
  let type, offersField;
  while (field.next()) {
    if (field.tag === EVENT.type) type = field.value;
    else if (field.tag === EVENT.offers) offersField = field.nested();
  }
  if (type === OFFERS_TYPE) return offersField ? encodedOffers(offersField) : UNKNOWN;
  return fromMessage(Event.decode(bytes)) ?? UNKNOWN;
}

function fromMessage(event: v1.scheduler.Event.$Properties): SchedulerEvent | null | undefined {
  const { subscribed, rescind, inverse_offers, rescind_inverse_offer, message, failure, error } = event;
  switch (event.type) {
    case Event.Type.SUBSCRIBED:
      return (
        subscribed && {
          type: 'subscribed',
          frameworkId: subscribed.framework_id.value,
          heartbeatMs: subscribed.heartbeat_interval_seconds ? subscribed.heartbeat_interval_seconds * 1000 : undefined,
          masterRegion: subscribed.master_info?.domain?.fault_domain?.region.name,
        }
      );
    case Event.Type.RESCIND:
      return rescind && { type: 'rescind', offerId: rescind.offer_id.value };
    case Event.Type.INVERSE_OFFERS:
      return {
        type: 'inverse-offers',
        offers: (inverse_offers?.inverse_offers ?? []).map((offer) => ({
          id: offer.id.value,
          agentId: offer.agent_id?.value,
          window: maintenanceWindow(offer.unavailability),
        })),
      };
    case Event.Type.RESCIND_INVERSE_OFFER:
      return (
        rescind_inverse_offer && {
          type: 'rescind-inverse-offer',
          offerId: rescind_inverse_offer.inverse_offer_id.value,
        }
      );
    case Event.Type.MESSAGE:
      return (
        message && {
          type: 'message',
          agentId: message.agent_id.value,
          executorId: message.executor_id.value,
          data: new Uint8Array(message.data),
        }
      );
    case Event.Type.FAILURE:
      return failure && fromFailure(failure);
    case Event.Type.ERROR:
      return error && { type: 'error', message: error.message };
    case Event.Type.HEARTBEAT:
      return { type: 'heartbeat' };
    case Event.Type.UPDATE_OPERATION_STATUS:
      return event.update_operation_status && fromOperationStatus(event.update_operation_status.status);
    // The first two are read by hand.
    case Event.Type.UPDATE:
    case Event.Type.OFFERS:
    case Event.Type.UNKNOWN:
    case null:
    case undefined:
    default:
      return undefined;
  }
}

function fromOperationStatus(status: v1.OperationStatus.$Properties): SchedulerEvent | undefined {
  if (!status.operation_id) return undefined;
  const update = {
    operationId: status.operation_id.value,
    state: v1.OperationState[status.state] as OperationState,
    agentId: status.agent_id?.value,
    resourceProviderId: status.resource_provider_id?.value,
    uuid: status.uuid ? Buffer.from(status.uuid.value).toString('hex') : undefined,
    message: status.message || undefined,
  };
  return { type: 'operation-update', update };
}

function fromFailure(failure: v1.scheduler.Event.Failure.$Properties): SchedulerEvent | undefined {
  const agentId = failure.agent_id?.value;
  if (!failure.executor_id) return agentId === undefined ? undefined : { type: 'agent-lost', agentId };
  // An absent status would read as 0, which means a clean exit.
  const waitStatus = Object.hasOwn(failure, 'status') ? (failure.status ?? undefined) : undefined;
  return { type: 'executor-lost', agentId, executorId: failure.executor_id.value, waitStatus };
}
