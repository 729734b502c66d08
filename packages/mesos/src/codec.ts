export type { Acknowledgement, OperationAddress, SchedulerCall, TaskAddress } from './wire/calls.js';
export { decodeEvent } from './wire/decode-event.js';
export { encodeCall } from './wire/encode-call.js';
export { maintenanceWindow } from './wire/events.js';
export type {
  CheckResult,
  InverseOffer,
  MaintenanceWindow,
  MesosTaskState,
  OperationState,
  OperationUpdate,
  ReceivedOffer,
  SchedulerEvent,
  StatusReason,
  StatusReport,
  StatusSource,
  StatusUpdate,
} from './wire/events.js';
export { v1 } from './wire/messages.js';
export { countPacked, failingAll, unpackIds, type PackedIds } from './wire/packed-ids.js';
export { encodeRecord, RecordIoDecoder, RecordIoError, type RecordIoErrorCode } from './wire/recordio.js';
export { reportOf, UpdateBatch } from './wire/update-batch.js';
