/** The same for every command. */
export const EXIT = { passed: 0, failed: 1, usage: 2, 'cannot judge': 3 } as const;

/** What a whole run comes to. A failure outranks what could not be judged. */
export type Conclusion = Exclude<keyof typeof EXIT, 'usage'>;
