import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_ENGINE_SETTINGS, Engine, systemClock } from '@paceline/engine';
import { openStore } from '@paceline/store';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { describeFleetStore } from '@paceline/testkit/fleet-store-contract';
import * as fleetPackage from '@paceline/fleet';
import { skipPostgres, startPostgres } from '@paceline/testkit/postgres';
import { isAlive } from '@paceline/testkit/processes';
import { startCluster, startScheduler, until } from '@paceline/test-programs';
import { stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { SQLITE_WORKER_URL } from '../src/paths.js';
import { engineFleetStore } from '../src/server/observers/fleet.js';
import { batch, follow, isAllReady, isSucceeded, service } from './serve-support.js';

afterAll(stopAll);

/** A real engine on a real store, with a master that never answers. */
async function openFleet(location) {
  const store = await openStore(location);
  const engine = new Engine({
    clock: systemClock,
    store,
    master: { subscribe() {}, unsubscribe() {} },
    operator: { getAgents: () => new Promise(() => {}) },
    builder: { concurrency: 1 },
    ownUrl: 'http://scheduler.example',
    settings: DEFAULT_ENGINE_SETTINGS,
  });
  const running = engine.run();
  await until(() => engine.status.role === 'leader');
  const fleet = engineFleetStore(engine);
  async function close() {
    const [answered, stored] = [await fleet.read(), await store.load()];
    engine.stop();
    await running;
    await store.close();
    // Reads come from memory, so this is what holds the database to the contract.
    expect(stored.scheduler.fleet).toEqual(answered);
  }
  return { store: fleet, close };
}

describeFleetStore(fleetPackage, 'SQLite', () => openFleet({ dataDir: temporaryDir(), workerFile: SQLITE_WORKER_URL }));

describe.skipIf(skipPostgres)('with a database server', () => {
  let postgres;
  beforeAll(async () => void (postgres = await startPostgres()));
  afterAll(() => postgres?.close());
  describeFleetStore(fleetPackage, 'PostgreSQL', async () =>
    openFleet({ postgresUrl: await postgres.createDatabase(), leaseMs: 30_000 }),
  );
});

describe("the scheduler's fleet", () => {
  const untilFleet = (scheduler, status) =>
    scheduler.until(async () => (await scheduler.get('/v1/fleet')).status === status);
  const livePids = (dir) => readdirSync(dir).map(Number).filter(isAlive);

  it('stays stopped through SIGKILL, and brings services and batch jobs back', async () => {
    const [pids, gate] = [temporaryDir(), join(temporaryDir(), 'gate')];
    const { master, scheduler: first } = await startCluster({ masterArgs: ['--execute'] });
    await first.submit(service('web', { instances: 2, command: `touch ${pids}/$$; exec sleep 600` }));
    await first.submit(
      batch('once', { retries: 0, command: `test -e ${gate} || { touch ${pids}/$$; exec sleep 600; }` }),
    );
    await expect.poll(() => livePids(pids)).toHaveLength(3);

    await first.send('PATCH', '/v1/fleet', { status: 'STOP_REQUESTED' });
    await first.stop('SIGKILL');
    const second = await startScheduler({ master: master.url, dataDir: first.dataDir });
    await untilFleet(second, 'STOPPED');
    await expect.poll(() => livePids(pids)).toEqual([]);
    await second.submit(batch('late'));
    expect((await second.get('/v1/jobs/late/why')).reasons[0]).toContain('STOPPED');
    expect(await second.metrics()).toMatchObject({
      paceline_tasks_launched_total: 0,
      paceline_live_tasks: 0,
      'paceline_fleet_status{status="STOPPED"}': 1,
    });

    writeFileSync(gate, '');
    const { events } = await follow(`${second.url}/v1/events?type=fleet`);
    await second.send('PATCH', '/v1/fleet', { status: 'START_REQUESTED' });
    await second.untilJob('web', isAllReady);
    await second.untilJob('once', isSucceeded);
    await second.untilJob('late', isSucceeded);
    await expect.poll(() => livePids(pids)).toHaveLength(2);
    expect(events.map(({ status }) => status)).toEqual(['START_REQUESTED', 'STARTING', 'RUNNING']);
  });

  it('runs the handler after the grace periods and before the launches, until it succeeds', async () => {
    const dir = temporaryDir();
    const story = () => readFileSync(join(dir, 'story'), 'utf8').trim().split('\n');
    const handler = `cd ${dir}; echo powering; test -e works && echo "$PACELINE_FLEET_TRANSITION" >> story`;
    const args = ['--fleet-handler', handler, '--fleet-loop-time', '100ms', '--fleet-status-file', join(dir, 'status')];
    const { scheduler } = await startCluster({ masterArgs: ['--execute'], args });
    const command = `cd ${dir}; trap 'sleep 0.3; echo down >> story; exit' TERM; echo up >> story; sleep 600 & wait`;
    writeFileSync(join(dir, 'story'), '');
    await scheduler.submit(service('web', { command }));
    await expect.poll(story).toEqual(['up']);

    await scheduler.send('PATCH', '/v1/fleet', { status: 'STOP_REQUESTED' });
    await expect.poll(() => scheduler.logs('handler output').length).toBeGreaterThan(1);
    expect(story()).toEqual(['up', 'down']);
    expect((await scheduler.get('/v1/fleet')).status).toBe('STOPPING');
    expect((await scheduler.metrics()).paceline_fleet_handler_failures_total).toBeGreaterThan(0);
    expect(JSON.parse(readFileSync(join(dir, 'status'), 'utf8')).status).toBe('STOP_REQUESTED');
    const { handlerFailure } = await scheduler.get('/v1/fleet');
    expect(handlerFailure.message).toMatch(/^The handler ended with exit code \d+\.$/);
    expect((await scheduler.get('/v1/jobs/web/why')).reasons[0]).toContain(handlerFailure.message);

    writeFileSync(join(dir, 'works'), '');
    await untilFleet(scheduler, 'STOPPED');
    expect(await scheduler.get('/v1/fleet')).not.toHaveProperty('handlerFailure');
    await scheduler.send('PATCH', '/v1/fleet', { status: 'START_REQUESTED' });
    await expect.poll(story).toEqual(['up', 'down', 'stop', 'start', 'up']);
  });

  it('counts it as a failed handler when a task outlasts the time limit, and stops once it has gone', async () => {
    const args = ['--fleet-handler-timeout', '100ms', '--fleet-loop-time', '100ms'];
    const { scheduler } = await startCluster({ masterArgs: ['--execute'], args });
    const gate = join(temporaryDir(), 'gate');
    const command = `trap '' TERM; touch ${gate}; while test -e ${gate}; do sleep 0.05; done`;
    await scheduler.submit(service('web', { command }));
    await expect.poll(() => existsSync(gate)).toBe(true);
    await scheduler.send('PATCH', '/v1/fleet', { status: 'STOP_REQUESTED' });
    await expect.poll(async () => (await scheduler.metrics()).paceline_fleet_handler_failures_total).toBeGreaterThan(0);
    rmSync(gate);
    await untilFleet(scheduler, 'STOPPED');
  });

  it("keeps the scheduler's secrets from the handler, and leaves it the other variables", async () => {
    const token = 'hunter2-0123456789';
    const secrets = {
      PACELINE_TOKENS: `ann:admin:${token}`,
      PACELINE_TOKEN: token,
      PACELINE_MASTER_SECRET: 'hunter2',
      PACELINE_AGENT_SECRET: 'hunter2',
      // The flags outrank these two.
      PACELINE_STORE: 'postgres://me:hunter2@127.0.0.1/p',
      PACELINE_MASTER: 'zk://me:hunter2@127.0.0.1/mesos',
      PGPASSWORD: 'hunter2',
    };
    const args = ['--principal', 'p', '--fleet-handler', 'env | grep -e hunter2 -e ^RACK='];
    const { scheduler } = await startCluster({ args, token, env: { ...secrets, RACK: 'a' } });
    await scheduler.send('PATCH', '/v1/fleet', { status: 'STOP_REQUESTED' });
    await untilFleet(scheduler, 'STOPPED');
    await expect.poll(() => scheduler.logs('handler output').map(({ line }) => line)).toEqual(['RACK=a']);
  });

  it('ends a running handler on SIGTERM', async () => {
    const pids = temporaryDir();
    const { scheduler } = await startCluster({ args: ['--fleet-handler', `touch ${pids}/$$; exec sleep 600`] });
    await scheduler.send('PATCH', '/v1/fleet', { status: 'STOP_REQUESTED' });
    await expect.poll(() => livePids(pids)).toHaveLength(1);
    expect((await scheduler.stop()).code).toBe(0);
    expect(livePids(pids)).toEqual([]);
  });
});
