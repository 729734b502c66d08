export { Acker, type Ack, type AckCounts, type AckerOptions, type AckOutcome, type Acknowledgeable } from './acker.js';
