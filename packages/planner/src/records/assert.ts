/** For a value that our own invariants promise. Its absence is a bug. */
export function required<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Error(`The planner has lost ${what}.`);
  return value;
}
