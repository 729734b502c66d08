// How a command fails.
export const EXIT = {
  /** Bad input, or a request that the scheduler refused. */
  refused: 1,
  usage: 2,
  unreachable: 3,
  jobFailed: 4,
  timedOut: 5,
  /** A service manager must not restart it: that would evict a rival, or be refused again. */
  needsOperator: 6,
} as const;

export const EXIT_CODES_HELP = `Exit codes:
  0  done
  1  bad input, or the scheduler refused
  2  wrong use of a command or flag
  3  the scheduler could not be reached, or is not leading
  4  with --wait: the job, its rollout or the fleet did not end as asked
  5  with --wait: --timeout passed first
  6  serve: Mesos refused the framework, or another scheduler took it; do not restart it unseen`;

/** A failure that the user can put right. It is shown as its message, without a stack. */
export class UserError extends Error {
  override readonly name: string = 'UserError';
  readonly exitCode: number;

  constructor(message: string, exitCode: number = EXIT.refused) {
    super(message);
    this.exitCode = exitCode;
  }
}
