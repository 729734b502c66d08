export { TraceError } from './errors.js';
export { TRACE_VERSION } from './format.js';
export type { AgentEvent, EndReason, JobShape, Outcome, TraceEvent } from './format.js';
export { openTrace } from './open.js';
export { Findings, type Trace } from './trace.js';
export { TraceWriter, type WriterOptions, type WriterReport } from './writer.js';
