import { ApiError } from '@paceline/api';
import { messageOf } from '@paceline/mesos/errors';
import { EXIT, UserError } from '../common/errors.js';
import { printError } from '../common/output.js';

/** The API speaks to every client alike. These say the same in the commands and flags of this one. */
const HINTS: Partial<Record<ApiError['code'], string>> = {
  unreachable: 'Start one with "paceline serve" or "paceline dev", or give its address with --url or PACELINE_URL.',
  'untrusted-certificate': 'Name the certificate of its authority with --ca, and use a host name that it covers.',
  'bad-answer': 'Check that --url or PACELINE_URL names a Paceline scheduler.',
  unauthorized: 'Set PACELINE_TOKEN, or name a file that holds the token with --token-file.',
  'job-not-found': '"paceline jobs" lists the jobs.',
  'host-not-found': '"paceline agents" lists the hosts.',
  'pool-not-found': '"paceline pools" lists the pools.',
  'unknown-pool': '"paceline pools" lists the pools, and "paceline pool set FILE" creates them.',
  'secret-not-found': '"paceline secrets" lists the secrets, and --pool names the pool.',
  'version-not-found': '"paceline history JOB" lists the versions.',
  'task-not-found': '"paceline tasks JOB" lists the tasks, and "paceline why JOB" says if the job waits.',
  'ambiguous-change': 'The flags for that are --rerun-all and --rerun-unfinished.',
  'not-reconciled': '"paceline recovery status" shows the next step.',
};

/** Shows why a command failed, and returns its exit code. */
export function reportFailure(error: unknown): number {
  const text = error instanceof Error && !isExpected(error) ? (error.stack ?? error.message) : messageOf(error);
  const hint = error instanceof ApiError && Object.hasOwn(HINTS, error.code) ? HINTS[error.code] : undefined;
  printError([...`error: ${text}`.split('\n'), ...(hint === undefined ? [] : [hint])]);
  return exitCodeOf(error);
}

/** The packages' errors and the system's carry a code, and say what is wrong. Node's own `ERR_` codes mean a bug. */
function isExpected(error: Error): boolean {
  if (error instanceof UserError) return true;
  return 'code' in error && typeof error.code === 'string' && !error.code.startsWith('ERR_');
}

function exitCodeOf(error: unknown): number {
  if (error instanceof UserError) return error.exitCode;
  if (!(error instanceof ApiError)) return EXIT.refused;
  if (error.code === 'bad-name') return EXIT.usage;
  return error.mayPass ? EXIT.unreachable : EXIT.refused;
}
