// What `convert` says of the jobs or pools that it was given.
import type { Finding } from '@paceline/jobspec';
import { counted } from '@paceline/text';

/** What became of a job or a pool. */
export interface Outcome {
  readonly source: string;
  /** Undefined when it is refused. */
  readonly name: string | undefined;
  readonly findings: readonly Finding[];
}

/** First the notes that several have, each once. Then the rest, under the job or pool that it is about. */
export function findingLines(outcomes: readonly Outcome[], noun: 'job' | 'pool', isLossy: boolean): string[] {
  const converted = outcomes.filter(({ name }) => name !== undefined);
  const sourcesByNote = new Map<string, string[]>();
  for (const { source, findings } of converted) {
    for (const message of new Set(findings.filter(({ kind }) => kind === 'note').map(({ message }) => message))) {
      const sources = sourcesByNote.get(message) ?? [];
      sourcesByNote.set(message, sources);
      sources.push(source);
    }
  }
  const shared = new Map([...sourcesByNote].filter(([, sources]) => sources.length > 1));
  const notesByHeading = new Map<string, string[]>();
  for (const [message, sources] of shared) {
    const count = counted(sources.length, `converted ${noun}`);
    const heading = sources.length === converted.length ? `For all ${count}:` : `For ${count} (${sources.join(', ')}):`;
    notesByHeading.set(heading, [...(notesByHeading.get(heading) ?? []), `  note: ${message}`]);
  }

  const ownLines = ({ source, name, findings }: Outcome): string[] => {
    // Notes on what is not printed would only hide why.
    const shown = findings.filter(({ kind, message }) => kind !== 'note' || (name && !shared.has(message)));
    if (shown.length === 0) return [];
    const word = ({ kind }: Finding): string => (kind === 'unsupported' && isLossy && name ? 'dropped' : kind);
    const heading = name ? `${source} is converted to ${name}:` : `${source} is refused:`;
    return [heading, ...shown.map((finding) => `  ${word(finding)}: ${finding.message}`)];
  };
  return [...[...notesByHeading].flat(2), ...outcomes.flatMap(ownLines)];
}
