export { Acker, type Ack, type AckCounts, type AckerOptions, type AckOutcome, type Acknowledgeable } from './acker.js';
export { DEFAULT_CONCURRENCY } from './acker.js';
