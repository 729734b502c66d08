import type { JobFile } from '@paceline/jobspec';

type Path = readonly (string | number)[];

/** `job` is an index into the file's jobs, and `text` continues a sentence that starts with the path. */
interface Clash {
  readonly job: number;
  readonly path: Path;
  readonly text: string;
}

/** What only one job may have, among files that are given together: its name, and its service ports. */
export class Claims {
  readonly #filesByName = new Map<string, string>();
  readonly #holdersByPort = new Map<number, { name: string; file: string }>();

  /** Takes one file's jobs, and returns where they claim what an earlier job has. */
  add(jobs: readonly JobFile[], file: string): Clash[] {
    const clashes: Clash[] = [];
    for (const [job, spec] of jobs.entries()) {
      const { name } = spec;
      const earlierFile = this.#filesByName.get(name);
      if (earlierFile === undefined) this.#filesByName.set(name, file);
      else clashes.push({ job, path: ['name'], text: `is ${name}, like that of a job in ${earlierFile}: rename one` });

      for (const [port, path] of servicePortsOf(spec)) {
        const holder = this.#holdersByPort.get(port) ?? { name, file };
        this.#holdersByPort.set(port, holder);
        if (holder.name === name) continue;
        const text = `is ${port}, which belongs to the job ${holder.name} in ${holder.file}: choose another`;
        clashes.push({ job, path, text });
      }
    }
    return clashes;
  }
}

/** Those that a scheduler publishes: of a service's ports, and of its overrides' ports that have further names. */
function* servicePortsOf({ kind, ports, overrides = {} }: JobFile): Generator<[port: number, path: Path]> {
  if (kind === 'batch') return;
  const lists = [
    { at: [], ports },
    ...Object.entries(overrides).map(([key, override]) => ({ at: ['overrides', key], ports: override.ports })),
  ];
  const names = new Set<string>();
  for (const list of lists) {
    for (const [index, { name, servicePort }] of (list.ports ?? []).entries()) {
      if (typeof servicePort === 'number' && !names.has(name))
        yield [servicePort, [...list.at, 'ports', index, 'servicePort']];
      names.add(name);
    }
  }
}
