// The key `readiness`, and what must hold between it and a task's other keys.
import { isCheckedByMesos, READINESS_DEFAULTS, type ReadinessSpec } from '@paceline/taskbuilder';
import { z } from 'zod';
import type { Path } from '../problems.js';
import { redactQuery, redactUrisIn } from '../redact-uri.js';
import { formatDuration } from '../units.js';
import { nearestWord } from '../words.js';
import { section, shown, type Resolved, type ValueOf } from './key.js';
import { positiveDuration, text, wait, wholeNumber, word } from './values.js';

/** In a pod, a check cannot name the port of another member. */
export const NOT_OWN_PORT = "is not the name of one of this task's own ports";

const NEEDS_STATUS = 'must be a status from 100 to 599, or a range such as "200-299"';
const statusRange = z
  .string()
  .regex(/^[1-5]\d\d-[1-5]\d\d$/, NEEDS_STATUS)
  .refine((range) => range.slice(0, 3) <= range.slice(4), 'must count upwards');
const status = z.union([z.int(NEEDS_STATUS).min(100, NEEDS_STATUS).max(599, NEEDS_STATUS), statusRange], NEEDS_STATUS);

/** In one order, so that a list that is only written differently restarts nothing. */
function statusesOf(written: readonly (number | string)[]): number[] {
  const all = written.flatMap((each) => {
    const [first = 0, last = first] = String(each).split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, at) => first + at);
  });
  return [...new Set(all)].sort((a, b) => a - b);
}

const port = shown(
  z.union([word, wholeNumber(1, 65_535)], 'must be the name of a port, or a number'),
  "The name of one of the task's ports. Without Docker or an `executor`, it can also be a number.",
  { required: true },
);

const path = text
  .regex(/^\//, 'must start with "/"')
  .regex(/^[!-~]*$/, 'must be written as in a URL, such as %20 for a space');

export const readinessRequest = section({
  port,
  path: shown(path, 'The path to request.', { absent: '`/`', mask: redactQuery }),
  statuses: shown(
    z
      .array(status, 'must be a list, such as [200, 204]')
      .min(1, 'must not be empty')
      .max(500, 'must number at most 500'),
    'The statuses that pass, as numbers or as ranges such as `200-299`.',
    { absent: '200 to 399', as: statusesOf },
  ),
});

const defaultOf = (key: keyof typeof READINESS_DEFAULTS): { absent: string } => ({
  absent: `\`${formatDuration(READINESS_DEFAULTS[key])}\``,
});

export const readiness = section({
  http: shown(readinessRequest, 'Check by sending a GET request, without TLS.', { displaces: ['tcp', 'command'] }),
  tcp: shown(section({ port }), 'Check by connecting.', { displaces: ['http', 'command'] }),
  command: shown(word, 'Check by running this text in a shell. Not for Docker or an `executor`.', {
    mask: redactUrisIn,
    displaces: ['http', 'tcp'],
  }),
  delay: shown(wait, 'The wait before the first check.', defaultOf('delayMs')),
  interval: shown(positiveDuration, 'The wait between checks.', defaultOf('intervalMs')),
  timeout: shown(positiveDuration, 'How long one check may take.', defaultOf('timeoutMs')),
});

export type JobReadiness = ValueOf<typeof readiness>;

/** An override can leave its request's port to the job. */
export interface ReadinessOverride extends Omit<JobReadiness, 'http'> {
  readonly http?: Partial<JobReadiness['http']>;
}

export function readinessOf({ http, tcp, command = '', ...rest }: Resolved<typeof readiness.keys>): ReadinessSpec {
  if (http) return { type: 'http', ...http, ...rest };
  return tcp ? { type: 'tcp', ...tcp, ...rest } : { type: 'command', command, ...rest };
}

interface CheckedTask {
  readonly readiness?: ReadinessOverride | false;
  readonly ports?: readonly { readonly name: string; readonly protocol?: string }[];
  readonly container?: { readonly type?: string; readonly network?: string };
  readonly executor?: object;
}

export function checkReadiness(
  task: CheckedTask,
  report: (path: Path, text: string, suggestion?: string) => void,
): void {
  if (!task.readiness) return;
  const { http, tcp, command } = task.readiness;
  if ([http, tcp, command].filter(Boolean).length !== 1) {
    report(['readiness'], 'must have exactly one of http, tcp and command');
    return;
  }
  const isProbed = !isCheckedByMesos(task);
  const why = `${task.executor ? 'a custom executor' : "Mesos' Docker executor"} runs no readiness check`;
  if (command) {
    if (isProbed) report(['readiness', 'command'], `cannot be used, since ${why}: use http or tcp`);
    return;
  }
  const at = ['readiness', http ? 'http' : 'tcp', 'port'];
  const given = (http ?? tcp)?.port;
  const { ports = [] } = task;
  const named = ports.find(({ name }) => name === given);
  if (given === undefined) report(at, 'is missing: the job has no http check to take it from');
  else if (typeof given === 'number') {
    if (isProbed) report(at, `must be the name of one of the job's ports: ${why}, so the scheduler probes a host port`);
  } else if (!named) {
    const names = ports.map(({ name }) => name);
    report(at, NOT_OWN_PORT, given.length < 64 ? nearestWord(given, names) : undefined);
  } else if (named.protocol === 'udp') report(at, 'names a UDP port, and the check connects by TCP');
  else if (task.container?.network === 'none') report(at, 'cannot be reached while container.network is "none"');
}
