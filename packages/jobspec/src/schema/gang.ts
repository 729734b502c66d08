// The `gang` key, and the values of `launchEnv` that only a gang has.
import type { LaunchValue } from '@paceline/taskbuilder';
import { z } from 'zod';
import { unlessEmpty } from '../plain-data.js';
import { section, shown } from './key.js';
import { positiveDuration } from './values.js';

export const MAX_GANG_SIZE = 512;
export const DEFAULT_START_TIMEOUT_MS = 5 * 60_000;

const settings = section({
  startTimeout: shown(positiveDuration, 'All members are killed if one does not run this long after the launch.', {
    absent: '`5m`',
    restarts: false,
  }),
});

export const gang = shown(
  z.union([z.boolean(), settings], 'must be true, or a map with startTimeout'),
  `Run all instances together or none, as a [gang](gangs.md) of at most ${MAX_GANG_SIZE}.`,
  {
    absent: '`false`',
    restarts: true,
    kinds: ['service', 'batch'],
    as: (given): { readonly startTimeoutMs?: number } | undefined => (given === true ? {} : given || undefined),
  },
);

export const GANG_VALUES = ['gangSize', 'gangAttempt', 'peers'] as const;
const PEERS_AT = 'peers:';

/** What the members of a gang can be told of each other. The scheduler fills these in, and not the task builder. */
export type GangValue = (typeof GANG_VALUES)[number] | `peers:${string}`;

export function isGangValue(value: string): value is GangValue {
  return value.startsWith(PEERS_AT) || GANG_VALUES.some((one) => one === value);
}

/** The name of the port in `peers:PORT`. */
export function peerPortOf(value: string): string | undefined {
  return value.startsWith(PEERS_AT) ? value.slice(PEERS_AT.length) : undefined;
}

export const peersAtPort = z.templateLiteral([PEERS_AT, z.string()]);

export function withoutGangValues(
  launchEnv: Readonly<Record<string, LaunchValue | GangValue>>,
): Readonly<Record<string, LaunchValue>> | undefined {
  const isForBuilder = (entry: [string, string]): entry is [string, LaunchValue] => !isGangValue(entry[1]);
  return unlessEmpty(Object.fromEntries(Object.entries<string>(launchEnv).filter(isForBuilder)));
}
