import { describe, expect, test } from 'vitest';
import { DEFAULT_ENGINE_SETTINGS, Keyring } from '@paceline/engine';
import { KEYRINGS, keyringOf, rekey, setSecret } from '../secret-rules.js';
import { jobWith, OPERATOR, World } from '../world/world.js';

const USES = { secrets: [{ name: 'db', env: 'DB' }] };

async function start(keyring = KEYRINGS[0]!) {
  const world = await World.start({ settings: { keyring } });
  return {
    world,
    set: (value: string, name = 'db', pool = 'default') =>
      world.change((commands) => setSecret(commands, name, value, pool, world.settings.keyring)),
    remove: (name = 'db', pool = 'default') => world.change((commands) => commands.deleteSecret({ pool, name })),
    addPools: (...names: string[]) => world.change((commands) => commands.setPools(names.map((name) => ({ name })))),
    values: () => world.mesos.runningTasks().map(({ secrets }) => secrets.DB),
    older: () => world.views.job('web').tasksWithOlderSecrets,
    useKeys(next: Keyring) {
      world.settings.keyring = next;
      world.leader!.engine.configure({ ...DEFAULT_ENGINE_SETTINGS, keyring: next });
    },
    /** Has the newest task of the job fail with this message, and returns what users then see. */
    async failWith(message: string, job = 'web') {
      const { taskId } = world.mesos.runningTasks().findLast((task) => task.job === job)!;
      world.mesos.faults.endTask({ taskId, message });
      await world.until(() => world.views.job(job).lastFailure?.taskId === taskId);
      return world.views.job(job).lastFailure!.message;
    },
  };
}

const refused = (code: string, text = '') => ({ code, message: expect.stringContaining(text) });

describe('naming secrets', () => {
  test("a job, its overrides and its plan may name only its own pool's secrets", async () => {
    const { world, set, addPools } = await start();
    await addPools('eng');
    await set('swordfish', 'db', 'eng');
    await expect(world.submit(USES)).rejects.toMatchObject(refused('unknown-secret', 'set db --pool default'));
    await expect(world.submit({ overrides: { 3: USES } })).rejects.toMatchObject(refused('unknown-secret'));
    const misspelt = jobWith({ pool: 'eng', secrets: [{ name: 'DB', env: 'DB' }] });
    expect(() => world.plan(misspelt)).toThrow('Did you mean "db"?');
    await expect(set('x', 'db', 'none')).rejects.toMatchObject(refused('unknown-pool'));
  });

  test('a secret stays while a job may launch with it, even a stopped one', async () => {
    const { world, set, remove } = await start();
    await set('swordfish');
    await world.deploy(USES);
    await world.change((commands) => commands.stop('web', OPERATOR));
    await expect(remove()).rejects.toMatchObject(refused('secret-in-use', 'web'));
    await world.change((commands) => commands.delete('web', OPERATOR));
    await remove();
    await expect(remove()).rejects.toMatchObject(refused('secret-not-found'));
  });

  test('an update keeps the secrets of the version before it, and a later rollback needs them again', async () => {
    const { world, set, remove, values } = await start();
    await set('swordfish');
    await world.deploy({ ...USES, instances: 2 });
    await world.submit({ instances: 2, command: 'hangs-at-launch' });
    await expect(remove()).rejects.toMatchObject(refused('secret-in-use', 'web (version 1'));
    await world.deploy({ instances: 2 });
    expect(values()).toEqual([undefined, undefined]);
    await remove();
    const rollBack = world.change((commands) => commands.rollBack('web', 1, OPERATOR));
    await expect(rollBack).rejects.toMatchObject(refused('unknown-secret', 'Version 1 of web'));
  });

  test("a move needs the new pool's secret, restarts nothing, and leaves the tasks with older values", async () => {
    const { world, set, remove, addPools, values, older } = await start();
    await addPools('eng');
    await set('of default');
    await world.deploy(USES);
    await expect(world.submit({ ...USES, pool: 'eng' })).rejects.toMatchObject(refused('unknown-secret'));
    await set('of eng', 'db', 'eng');
    await world.deploy({ ...USES, pool: 'eng' });
    expect([values(), older()]).toEqual([['of default'], 1]);
    await remove();
    world.crashTaskOf('web');
    await world.until(() => values()[0] === 'of eng');
    expect(older()).toBe(0);
  });

  test("a failed update after a move launches nothing with the old pool's secret", async () => {
    const { world, set, addPools, values } = await start();
    await addPools('eng');
    await set('of default');
    await set('of eng', 'db', 'eng');
    // An instance that is not yet available is held back only when the update fails.
    const fields = { ...USES, instances: 2, update: { minReady: '5m', maxFailures: 1, autoRollback: false } };
    await world.submit(fields);
    await world.until(() => world.views.job('web').counts.ready === 2);
    await world.submit({ ...fields, pool: 'eng' });
    await world.submit({ ...fields, pool: 'eng', command: 'exit 1' });
    await world.until(() => world.views.job('web').rollout?.state === 'failed');
    await world.run(5000);
    expect(values()).toEqual(['of default', 'of default']);
    world.crashTaskOf('web');
    await world.run(60_000);
    expect(values()).toEqual(['of default', 'of eng']);
  });

  test('a service with secrets moves neither in nor during an update', async () => {
    const { world, set, addPools } = await start();
    await addPools('eng');
    await set('of default');
    await set('of eng', 'db', 'eng');
    const fields = { ...USES, update: { maxFailures: 1, autoRollback: false } };
    const broken = { ...fields, command: 'exit 1' };
    await world.deploy(fields);
    await expect(world.submit({ ...broken, pool: 'eng' })).rejects.toMatchObject(refused('secret-in-use', 'two steps'));
    await world.submit(broken);
    await world.until(() => world.views.job('web').rollout?.state === 'failed');
    expect(() => world.plan(jobWith({ ...broken, pool: 'eng' }))).toThrow('during an unfinished update');
    await world.change((commands) => commands.rollBack('web', undefined, OPERATOR));
    await world.submit({ ...fields, pool: 'eng' });
    expect(world.views.job('web').pool).toBe('eng');
  });

  test('a pool with secrets can neither go nor get children', async () => {
    const { world, set, remove, addPools } = await start();
    await addPools('eng');
    await set('swordfish', 'db', 'eng');
    const deletePool = () => world.change((commands) => commands.deletePool('eng'));
    await expect(deletePool()).rejects.toMatchObject(refused('pool-in-use', '1 secret (db)'));
    await expect(addPools('eng.ml')).rejects.toMatchObject(refused('pool-in-use'));
    await remove('db', 'eng');
    await expect(deletePool()).resolves.toMatchObject({ name: 'eng' });
  });

  test("neither a job nor a new value takes a task's secrets past 32 KiB", async () => {
    const { world, set, values } = await start();
    await set('a'.repeat(16_384));
    const twice = [...USES.secrets, { name: 'db', env: 'AGAIN' }];
    const thrice = { secrets: [...twice, { name: 'db', env: 'MORE' }] };
    await expect(world.submit(thrice)).rejects.toMatchObject(refused('secrets-too-large'));
    await world.deploy({ secrets: twice });
    await expect(set('b'.repeat(16_385))).rejects.toMatchObject(refused('secrets-too-large', 'web'));
    expect(values()).toEqual(['a'.repeat(16_384)]);
  });
});

describe('a new value', () => {
  test('restarts nothing, goes to new tasks, and is counted across a failover until a restart', async () => {
    const { world, set, values, older } = await start();
    await set('first');
    await world.deploy({ ...USES, instances: 2 });
    await set('second');
    await world.deploy({ ...USES, instances: 3 });
    await world.crashAndRestart();
    expect([values().sort(), older()]).toEqual([['first', 'first', 'second'], 2]);
    await world.change((commands) => commands.restart('web', OPERATOR));
    await world.until(() => world.views.job('web').rollout?.state === 'done');
    expect([values(), older()]).toEqual([['second', 'second', 'second'], 0]);
  });

  test('of a name that was deleted has a new version', async () => {
    const { world, set, remove } = await start();
    await set('first');
    await remove();
    await world.run(21 * 60_000);
    await world.crashAndRestart();
    expect(world.store.database.load().secrets).toMatchObject([{ version: 1, values: [] }]);
    expect(await set('second')).toMatchObject({ version: 2, isNew: true });
  });
});

describe('keys', () => {
  test('a value opens only with its key, at its pool, name and version, and unchanged', () => {
    const [keyring, place] = [keyringOf('k1'), { pool: 'eng', name: 'db', version: 2 }];
    const sealed = { ...place, ...keyring.seal(place, 'swordfish') };
    expect(keyring.open(sealed)).toBe('swordfish');
    expect(keyring.seal(place, 'swordfish').data).not.toBe(sealed.data);
    const changes = [{ pool: 'ops' }, { name: 'web' }, { version: 1 }, { data: sealed.data.slice(4) }, { data: '' }];
    for (const change of changes) expect(keyring.open({ ...sealed, ...change })).toBeUndefined();
    expect(new Keyring([{ id: 'k1', bytes: Buffer.alloc(32) }]).open(sealed)).toBeUndefined();
  });

  test('a missing or wrong key holds only the launches that need it, until it is back', async () => {
    const { world, set, useKeys, values } = await start(keyringOf('k1'));
    await set('swordfish');
    useKeys(keyringOf('k2'));
    expect(world.plan(jobWith(USES)).summary).toContain('keys do not open db');
    await world.submit({ instances: 2, overrides: { 1: USES } });
    await world.run(30_000);
    expect(values()).toEqual([undefined]);
    expect(world.whyText('web')).toContain('1 instance waits, because the secret db is sealed with the key k1');
    useKeys(new Keyring([{ id: 'k1', bytes: Buffer.alloc(32) }]));
    await world.run(5000);
    expect(world.whyText('web')).toContain("the leader's key k1 does not open the secret db");
    useKeys(keyringOf('k1'));
    await world.until(() => values().includes('swordfish'), 5000);
    expect(world.views.job('web').lastFailure).toBeUndefined();
  });

  test('a restart stops no task whose replacement lacks its key, and a value set anew lets it go on', async () => {
    const { world, set, useKeys, values } = await start(keyringOf('k1'));
    await set('lost');
    await world.deploy(USES);
    useKeys(keyringOf('k2'));
    await world.change((commands) => commands.restart('web', OPERATOR));
    await world.run(90_000);
    expect(values()).toEqual(['lost']);
    await set('anew');
    await world.until(() => values().join() === 'anew', 30_000);
  });

  test('a rekey goes on after a crash, and changes no version', async () => {
    const { world, set, useKeys, values, older } = await start(keyringOf('k1'));
    await set('swordfish');
    await world.deploy(USES);
    await world.change((commands) => {
      for (let at = 0; at < 60; at++) setSecret(commands, `large-${at}`, 'x'.repeat(32_768));
    });
    const both = keyringOf('k2', 'k1');
    useKeys(both);
    expect(await world.change((commands) => rekey(commands, both))).toMatchObject({ isDone: false });
    await world.crashAndRestart();
    expect(await world.change((commands) => rekey(commands, both))).toMatchObject({ isDone: true, unreadable: [] });
    expect(await world.change((commands) => rekey(commands, both))).toMatchObject({ resealed: 0, unchanged: 61 });
    useKeys(keyringOf('k2'));
    await world.deploy({ ...USES, instances: 2 });
    expect([values(), older()]).toEqual([['swordfish', 'swordfish'], 0]);
  });
});

describe("Mesos' messages", () => {
  const VALUE = 'correct "horse"/battery\nstaple über alles';
  const base64 = (text: string) => Buffer.from(text).toString('base64');

  test.each([
    ['as it is', VALUE, /^got \[secret\]!$/],
    ['cut short', VALUE.slice(0, 19), /^got \[secret\]!$/],
    ['by the line', 'staple über alles', /^got \[secret\]!$/],
    ['in JSON', JSON.stringify(VALUE), /^got "\[secret\]"!$/],
    ...['', 'a', 'ab'].map((start) => [
      `in base64 after "${start}"`,
      base64(`${start + VALUE}z`),
      /^got .{0,3}\[secret\].{0,5}!$/,
    ]),
  ] as [string, string, RegExp][])('lose a value that they quote %s', async (_how, quoted, expected) => {
    const { world, set, failWith } = await start();
    await set(VALUE);
    await world.deploy(USES);
    expect(await failWith(`got ${quoted}!`)).toMatch(expected);
  });

  test('lose an older value for as long as a task has it, through a rekey and a failover', async () => {
    const { world, set, useKeys, failWith } = await start(keyringOf('k1'));
    await set('swordfish');
    await world.deploy(USES);
    for (let version = 2; version < 40; version++) await set(`value ${version}`);
    await world.change((commands) => rekey(commands, keyringOf('k2', 'k1')));
    useKeys(keyringOf('k2'));
    await world.run(21 * 60_000);
    await world.crashAndRestart();
    expect(world.store.database.load().secrets[0]!.values.map(({ version }) => version)).toEqual([1, 39]);
    expect(await failWith('bad swordfish')).toBe('bad [secret]');
  });

  test('are withheld if the key to their secret is missing, and left alone for other jobs', async () => {
    const { world, set, useKeys, failWith } = await start(keyringOf('k1'));
    await set('status');
    await world.deploy(USES);
    await world.deploy({ name: 'other' });
    useKeys(keyringOf('k2'));
    await world.crashAndRestart();
    expect(await failWith('bad status')).toContain('withheld');
    expect(await failWith('bad status', 'other')).toBe('bad status');
  });
});
