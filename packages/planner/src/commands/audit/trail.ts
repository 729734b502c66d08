// Writes the audit record of each change into the step that holds the change, so that one commit stores both.
import type { Owners } from '../../events/owners.js';
import type { Author, Change } from '../../records/log.js';
import type { Commands } from '../types.js';

/**
 * What each command records. A recorder is called with the command's arguments before the command runs, and returns a
 * function for afterwards. That one lists the changes, of which there are none if the request found nothing to do.
 */
export type Recorders<Names extends keyof Commands = keyof Commands> = {
  readonly [Name in Names]: (
    owners: Owners,
    ...request: Parameters<Commands[Name]>
  ) => (answer: ReturnType<Commands[Name]>) => readonly Change[];
};

type Command = (...request: unknown[]) => unknown;
type Recorder = (owners: Owners, ...request: unknown[]) => (answer: unknown) => readonly Change[];

/** The commands, with each change recorded in the author's name. A refusal is thrown before anything is recorded. */
export function recorded(owners: Owners, commands: Commands, recorders: Recorders, author: Author): Commands {
  const { context } = owners;
  const { actor, address } = author;
  const entries = (Object.entries(commands) as [keyof Commands, Command][]).map(([name, command]) => {
    const run: Command = (...request) => {
      const listChanges = (recorders[name] as Recorder)(owners, ...request);
      const answer = command(...request);
      for (const change of listChanges(answer)) {
        const entry = {
          kind: 'audit',
          id: context.runs.next(),
          atMs: context.nowMs,
          actor,
          address,
          ...change,
        } as const;
        context.step.writes.push({ type: 'log', entry });
      }
      return answer;
    };
    return [name, run];
  });
  return Object.fromEntries(entries) as Commands;
}
