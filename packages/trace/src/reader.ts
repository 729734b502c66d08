import { malformed, TraceError } from './errors.js';
import { jsonLines } from './files.js';
import { TRACE_VERSION, traceEvent, type EndReason, type TraceEvent } from './format.js';
import type { Findings } from './trace.js';

const ENDINGS: Record<EndReason | 'none', string | undefined> = {
  closed: undefined,
  'size-cap': 'The recording stopped at its size cap.',
  'slow-disk': 'The recording stopped because its disk could not keep up.',
  none: 'The trace has no end: it was cut short, or is still being recorded. It is replayed as far as it goes.',
};

export function checkVersion(path: string, version: unknown): void {
  if (typeof version !== 'number' || !Number.isInteger(version) || version < 1)
    throw malformed(path, 1, 'the header has no version.');
  if (version <= TRACE_VERSION) return;
  const problem = `${path} is a trace of version ${version}, and this Paceline reads up to version ${TRACE_VERSION}.`;
  throw new TraceError('newer-version', `${problem} Upgrade Paceline to replay it.`);
}

/** Reads a trace of our own, whose header has been checked. */
export async function* readEvents(path: string, findings: Findings): AsyncGenerator<TraceEvent> {
  let isHeader = true;
  let last: TraceEvent | undefined;
  const jobs = new Set<number>();
  for await (const { line, value } of jsonLines(path, findings)) {
    if (isHeader) {
      isHeader = false;
      continue;
    }
    if (last?.type === 'end') throw malformed(path, line, 'more follows the end. Replay one trace at a time.');
    const event = parseEvent(path, line, value);
    if (event.ms < (last?.ms ?? 0)) throw malformed(path, line, 'its time is before that of the line above.');
    if (event.type === 'submit') jobs.add(event.job);
    else if ('job' in event && !jobs.has(event.job)) throw malformed(path, line, `job ${event.job} was not submitted.`);
    last = event;
    yield event;
  }
  const ending = ENDINGS[last?.type === 'end' ? last.reason : 'none'];
  if (ending) findings.notes.push(ending);
}

function parseEvent(path: string, line: number, value: unknown): TraceEvent {
  const { data, error } = traceEvent.safeParse(value);
  if (data) return data;
  const [issue] = error.issues;
  const problem = `${issue?.path.join('.') || 'event'}: ${issue?.message ?? ''}`;
  throw malformed(path, line, `this is not an event of a trace (${problem}). Repair the line or remove it.`);
}
