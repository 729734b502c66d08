import type { Conclusion } from './exit-status.js';

/** Something that the user can understand and put right. It is shown as its message, without a stack. */
export class BenchError extends Error {
  override readonly name: string = 'BenchError';
  readonly conclusion: Conclusion = 'failed';
}

/** The input allows no verdict, neither a good one nor a bad one. */
export class CannotJudgeError extends BenchError {
  override readonly conclusion: Conclusion = 'cannot judge';
}
