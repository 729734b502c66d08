// The names of the jobs that a template's firings create.

const CHILD_NAME = /^(.+)\.(?:\d{8}T\d{6}Z|n\d+)$/;

export function timedChildName(parent: string, atMs: number): string {
  return `${parent}.${new Date(atMs).toISOString().replace(/[-:]|\.\d+/g, '')}`;
}

export function numberedChildName(parent: string, number: number): string {
  return `${parent}.n${number}`;
}

/** The job whose child could have this name. */
export function parentNameIn(name: string): string | undefined {
  return CHILD_NAME.exec(name)?.[1];
}
