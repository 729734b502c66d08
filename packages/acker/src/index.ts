export { Acker, type AckCounts, type AckOutcome, type Acknowledgeable } from './acker.js';
export { OperationAcker } from './operation-acker.js';
export type { OperationAck, OperationAckerOptions, OperationFeedback } from './operation-acker.js';
export type { AckerOptions, BatchCallback } from './options.js';
export type { Ack, PackedAcks } from './packed-acks.js';
