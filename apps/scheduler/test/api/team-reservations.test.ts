import { expect, it } from 'vitest';
import { rolesToChooseFrom } from '../../src/server/api/v1/pool-bounds.js';

const JOB = { name: 'web', kind: 'service', command: 'true', resources: { cpus: 1 } } as const;

it.each([
  [['edge'], [], []],
  [['edge'], ['edge'], undefined],
  [['*', 'edge', 'ml'], ['ml'], ['ml']],
])(
  "a team's job for reserved resources, with the roles %j of which %j are listed, must name one of %j",
  (roles, listed, choice) => {
    const rights = { users: [], roles: listed, maxPriority: 0, hostAccess: false };
    for (const fields of [{ reservations: 'reserved' }, { overrides: { 0: { reservations: 'reserved' } } }] as const)
      expect(rolesToChooseFrom({ ...JOB, ...fields }, rights, { user: 'app', roles })).toEqual(choice);
  },
);
