export type TaskBuildErrorCode =
  /** A scalar ran out, or there are too few ports to pick from. */
  | 'not-enough-resources'
  | 'not-enough-revocable-resources'
  /** A static port, or one that the caller chose, is not on offer or is already taken. */
  | 'port-not-offered'
  /** The spec or the id is wrong, so no offer would help. */
  | 'invalid-task'
  | 'no-offer'
  /** The offers cannot be read, repeat, or belong to different agents or allocation roles. */
  | 'invalid-offers';

export class TaskBuildError extends Error {
  override readonly name = 'TaskBuildError';
  readonly code: TaskBuildErrorCode;

  constructor(code: TaskBuildErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** `place` is the field at fault, such as `ports[0].name`. */
export function invalidTask(place: string, problem: string): TaskBuildError {
  return new TaskBuildError('invalid-task', `${place} ${problem}.`);
}
