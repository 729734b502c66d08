export { TraceError } from './errors.js';
export type { AgentEvent, JobShape, Outcome, TraceEvent } from './format.js';
export { openTrace } from './open.js';
export { Findings, type Trace } from './trace.js';
export { TraceWriter, type WriterReport } from './writer.js';
