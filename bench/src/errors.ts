/** Something that the user can understand and put right. It is shown as its message, without a stack. */
export class BenchError extends Error {
  override readonly name: string = 'BenchError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
