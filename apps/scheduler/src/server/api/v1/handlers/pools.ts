import type { POOL_ROUTES, SetPool } from '@paceline/api';
import { fileProblem, type JobProblem, type PlacedPool } from '@paceline/jobspec';
import { PoolsRefusal, type PoolFault } from '@paceline/planner';
import { Problem } from '../../problems.js';
import type { AdminRights, Handlers } from '../rights.js';

export const poolHandlers: Handlers<typeof POOL_ROUTES> = {
  listPools: ({ query }, { read }) => read((views) => views.pools(query)),
  getPool: ({ name }, { read }) => read((views) => views.pool(name)),
  setPools: async ({ body }, rights) => ({ pools: await setPools(body, rights) }),
  async setPool({ body }, rights, reply) {
    const pool = (await setPools(body, rights))[0] as SetPool;
    reply.code(pool.action === 'create' ? 201 : 200);
    return pool;
  },
  deletePool: ({ name }, { change }) => change((commands) => commands.deletePool(name)),
};

async function setPools(file: readonly PlacedPool[], { change }: AdminRights): Promise<SetPool[]> {
  try {
    return await change((commands) => commands.setPools(file.map(({ spec }) => spec)));
  } catch (error) {
    if (!(error instanceof PoolsRefusal)) throw error;
    const problems = error.faults.map((fault) => placeIn(file, fault));
    problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
    throw new Problem(error.code, `Nothing was changed. ${error.message}`, problems);
  }
}

function placeIn(file: readonly PlacedPool[], { pool, reserved, message }: PoolFault): JobProblem {
  const placed = file.find(({ spec }) => spec.name === pool);
  const ofReservation = reserved === undefined ? undefined : placed?.reservationAt.get(reserved);
  const position = ofReservation ?? placed?.nameAt;
  return { ...fileProblem(message, position), path: ofReservation ? `reservation.${reserved ?? ''}` : 'name' };
}
