import { route } from './route.js';

export const POOL_ROUTES = {
  listPools: route('GET', '/v1/pools', 'read', {
    summary: 'Lists the pools by name, with what each uses.',
    request: ({ searchQuery }) => ({ query: searchQuery }),
    response: ({ page, pool }) => page(pool),
  }),
  setPools: route('POST', '/v1/pools', 'admin', {
    summary: 'Creates or replaces all the pools of a file in YAML or JSON, or none of them. Other pools stay.',
    request: ({ poolFile }) => ({ body: poolFile }),
    response: ({ z, list, setPool }) => z.object({ pools: list(setPool) }),
  }),
  getPool: route('GET', '/v1/pools/:name', 'read', {
    summary: "Gives a pool's keys, what it inherits, and what it uses.",
    response: ({ pool }) => pool,
  }),
  setPool: route('PUT', '/v1/pools/:name', 'admin', {
    summary: 'Creates a pool (201) or replaces its keys (200). The file may leave the name out.',
    request: ({ poolFile }) => ({ body: poolFile }),
    response: ({ setPool }) => setPool,
    statuses: [200, 201],
  }),
  deletePool: route('DELETE', '/v1/pools/:name', 'admin', {
    summary: 'Deletes a pool that has no jobs, secrets or children.',
    response: ({ pool }) => pool,
  }),
};
