import type { CheckResult } from './events.js';
import { FieldReader, type Span } from './field-reader.js';
import { tags } from './messages.js';

const { CheckStatusInfo } = tags;
const VALUE_OF = new Map<number, { readonly tag: number; readonly result: (value: number) => CheckResult }>([
  [CheckStatusInfo.command, { tag: CheckStatusInfo.Command.exit_code, result: (exitCode) => ({ exitCode }) }],
  [CheckStatusInfo.http, { tag: CheckStatusInfo.Http.status_code, result: (statusCode) => ({ statusCode }) }],
  [CheckStatusInfo.tcp, { tag: CheckStatusInfo.Tcp.succeeded, result: (value) => ({ connected: value !== 0 }) }],
]);

/** Reads a CheckStatusInfo. */
export function readCheckResult({ bytes, start, end }: Span): CheckResult {
  const field = new FieldReader(bytes, start, end);
  while (field.next()) {
    const kind = VALUE_OF.get(field.tag);
    const inner = kind && field.nested();
    // A negative exit code takes ten bytes, which a double cannot hold exactly.
    if (kind && inner?.find(kind.tag)) return kind.result(inner.value < 2 ** 32 ? inner.value : -1);
  }
  return 'empty';
}
