// Walks the OpenAPI document with a team's token. A route that is not listed here fails the test.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { apiAt, startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { open, service } from '../serve-support.js';

const [ADMIN, TEAM, READER] = ['admin', 'team', 'reader'].map((name) => `${name}-token-0123456789`);
const PASSWORD = 'the-other-teams-password';
const jobOf = (name: string, more = {}) => service(name, { pool: name, user: 'app', env: { PASSWORD }, ...more });

/**
 * `open` is answered for every pool, and tells no secret of another team. `own` is refused outside the team's pools.
 * `filtered` lists nothing of other pools. `admin` is always refused. `by-id` is like `own`, for what only
 * an id names, and is tried in volumes.test.ts.
 */
type Scope = 'open' | 'own' | 'filtered' | 'admin' | 'by-id';
const all = (scope: Scope, names: string) => names.split(/\s+/).map((name) => [name, scope] as const);
const SCOPES = new Map([
  ...all('open', 'listJobs getJob listVersions diffVersions getJobText explainJob planJob planScale planRestart'),
  ...all('open', 'planRollback listTasks listAllTasks listFailedInstances listUsage listPools getPool listAgents'),
  ...all('open', 'getHost listDrains planDrain listEndpoints listPrometheusTargets followEvents getFleet getRecovery'),
  ...all('open', 'getLastBackup getStatus listSchedulers getOpenApi checkHealth checkReadiness getMetrics'),
  ...all('open', 'listPreemptions'),
  ...all('own', 'submitJob validateJob scaleJob stopJob startJob triggerJob restartJob killTask rollBackJob deleteJob'),
  ...all('own', 'promoteJob'),
  ...all('own', 'readLog listLogs listFiles downloadFile setSecret deleteSecret'),
  ...all('open', 'listVolumes'),
  ...all('by-id', 'destroyVolume'),
  ...all('filtered', 'listAudit listSecrets'),
  ...all('admin', 'setPools setPool deletePool drainHost undrainHost drainHosts undrainHosts requestFleet'),
  ...all('admin', 'pauseLaunches resumeLaunches subscribeRestored confirmRecovery downloadBackup confirmBackup'),
  ...all('admin', 'reloadSettings rekeySecrets'),
]);

/** What a route needs to get past its schema, and to show all that it can. */
const QUERIES = {
  diffVersions: 'showValues',
  getJobText: 'showValues',
  planJob: 'showValues',
  planRollback: 'version=1&showValues',
  planScale: 'instances=2',
  killTask: 'instance=0',
  downloadFile: 'path=stdout',
};
const bodiesFor = (name: string) => ({
  submitJob: jobOf(name),
  validateJob: jobOf(name),
  planJob: jobOf(name, { env: {} }),
  scaleJob: { instances: 2 },
  rollBackJob: { version: 1 },
  planDrain: { hosts: [hostname] },
  setSecret: { value: 'x' },
});

let admin, team, hostname, operations;
beforeAll(async () => {
  const tokens = fileWith(`ops:admin:${ADMIN}\nci:team=ours:${TEAM}\nrob:read:${READER}\n`);
  const env = { PACELINE_SECRET_KEYS: `k1:${'0123456789abcdef'.repeat(4)}` };
  ({ scheduler: admin } = await startCluster({ args: ['--tokens-file', tokens], env, token: ADMIN }));
  team = apiAt(admin.url, TEAM);
  for (const name of ['ours', 'theirs']) {
    await admin.send('PUT', `/v1/pools/${name}`, { users: ['app'] });
    await admin.submit(jobOf(name, { env: { PASSWORD: `old-${PASSWORD}` } }));
    await admin.submit(jobOf(name));
    await admin.send('PUT', `/v1/secrets/${name}/${name}`, { value: PASSWORD });
    await admin.untilJob(name, ({ counts }) => counts.running > 0);
  }
  ({ hostname } = (await admin.get('/v1/agents')).items[0]);
  const { paths } = await team.get('/v1/openapi.json');
  operations = Object.entries(paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId }]) => ({ id: operationId, method, path })),
    )
    // The others need the job.
    .sort((a, b) => Number(a.id === 'deleteJob') - Number(b.id === 'deleteJob'));
});
afterAll(stopAll);

/** The job, the pool and the secret all have this name. */
async function call({ id, method, path }, name: string, token = TEAM) {
  const url = path.replace('{hostname}', hostname).replace(/\{\w+\}/g, name) + (QUERIES[id] ? `?${QUERIES[id]}` : '');
  if (id !== 'followEvents') return apiAt(admin.url, token).request(method.toUpperCase(), url, bodiesFor(name)[id]);
  return { status: (await open(admin.url + url, { headers: { authorization: `Bearer ${token}` } })).statusCode };
}

const withScope = (...scopes: Scope[]) => operations.filter(({ id }) => scopes.includes(SCOPES.get(id)));

it('has an expectation for every route', () => {
  expect(operations.map(({ id }) => id).filter((id) => !SCOPES.has(id))).toEqual([]);
});

it("refuses a team everything of an admin's, and every change or sandbox of another team", async () => {
  const before = await admin.get('/v1/audit');
  for (const operation of withScope('own', 'admin')) {
    const { status, body } = await call(operation, 'theirs');
    expect([status, body.code], operation.id).toEqual([403, 'forbidden']);
  }
  for (const operation of withScope('admin')) expect((await call(operation, 'ours')).status, operation.id).toBe(403);
  expect(await admin.get('/v1/audit')).toEqual(before);
});

it("answers the other routes as it does a read token, without another team's secrets", async () => {
  const checks = withScope('open').map(async (operation) => {
    const [ofTeam, ofReader] = await Promise.all([call(operation, 'theirs'), call(operation, 'theirs', READER)]);
    expect(ofTeam.status, operation.id).toBe(ofReader.status);
    expect(ofTeam.body?.code ?? 'none', operation.id).toMatch(/none|wrong-kind/);
    expect(JSON.stringify(ofTeam), operation.id).not.toContain(PASSWORD);
  });
  await Promise.all(checks);
});

it("suggests the name of a secret in a team's own plans only", async () => {
  const planWithTypo = (name: string) =>
    team.request('POST', `/v1/jobs/${name}/plan`, jobOf(name, { secrets: [{ name: `${name}x`, env: 'DB' }] }));
  expect(JSON.stringify((await planWithTypo('ours')).body)).toContain('Did you mean');
  const { status, body } = await planWithTypo('theirs');
  expect(status).toBe(403);
  expect(JSON.stringify(body)).not.toContain('Did you mean');
});

it("lists only the records of a team's pools", async () => {
  for (const operation of withScope('filtered')) {
    const { status, body } = await call(operation, 'theirs');
    expect(status, operation.id).toBe(200);
    expect(JSON.stringify(body), operation.id).not.toContain('theirs');
  }
  expect((await team.get('/v1/audit?job=ours')).items).toHaveLength(2);
  expect((await team.get('/v1/audit?job=theirs')).items).toEqual([]);
});

it('shows a team its own job as it does an admin', async () => {
  const showing = ['getJob', 'listVersions', 'diffVersions', 'getJobText', 'planJob', 'planRollback'];
  for (const operation of operations.filter(({ id }) => showing.includes(id)))
    expect(JSON.stringify((await call(operation, 'ours')).body), operation.id).toContain(PASSWORD);
});

it('lets a team through to what is its own', async () => {
  for (const operation of withScope('own'))
    expect([401, 403, 500], operation.id).not.toContain((await call(operation, 'ours')).status);
});
