import { execFileSync } from 'node:child_process';
import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { validateAccept } from '@paceline/fake-master';
import { buildBatch, MAX_SECRET_BYTES, validateSecretValues, validateTaskSpec } from '@paceline/taskbuilder';
import { SpecCache } from '../src/spec-cache.js';
import { resolveNaming } from '../src/task-id.js';
import { Writer } from '../src/wire/writer.js';
import { batchOf, builderOf, decodeBatch, encodeOffer, offer, PLENTY, SMALL_TASK, tasksOf } from './offers.js';

const MARKER = 'open-sesame';
const base64 = (text) => Buffer.from(text).toString('base64');
const NAMED = { name: 'db', env: 'PASSWORD' };
const REFERENCE = { reference: '/team/db', key: 'password' };
const SENT_REFERENCE = { type: 'REFERENCE', reference: { name: '/team/db', key: 'password' } };
const DOCKER = { type: 'docker', image: 'nginx' };
const IMAGE = { type: 'mesos', image: 'nginx' };
const CUSTOM = { type: 'custom' };

function batchWith(changes, secretValues, instances = [0]) {
  const batch = batchOf([offer(PLENTY)], [{ spec: { ...SMALL_TASK, ...changes }, instances, firstRun: 7 }]);
  return { ...batch, specs: [{ ...batch.specs[0], secretValues }] };
}

/** Both builders must build the same task, and a master must accept it. */
function build(changes, secretValues = { db: MARKER }) {
  const built = buildBatch(batchWith(changes, secretValues));
  const [task] = tasksOf(decodeBatch(built)[0].call);
  expect(builderOf().add(changes, { secretValues })).toEqual(task);
  expect(validateAccept(built.bytes, [encodeOffer(offer(PLENTY))])).toEqual([]);
  return task;
}

const passwordOf = ({ command }) => command.environment.variables.find(({ name }) => name === 'PASSWORD');

describe('a value', () => {
  it.each([MARKER, '', 'größe 🚀\n"$x"', 'x'.repeat(MAX_SECRET_BYTES)])('is sent as a SECRET variable (%#)', (db) => {
    expect(passwordOf(build({ secrets: [NAMED] }, { db }))).toEqual({
      name: 'PASSWORD',
      type: 'SECRET',
      secret: { type: 'VALUE', value: { data: base64(db) } },
    });
  });

  it('is a plain variable on Docker', () => {
    expect(passwordOf(build({ secrets: [NAMED], container: DOCKER }))).toEqual({ name: 'PASSWORD', value: MARKER });
  });

  it.each([
    [true, IMAGE],
    [true, DOCKER],
    [false, undefined],
  ])("is nowhere but in the command's environment, with shareEnv %s in %j", (shareEnv, container) => {
    const task = build({ secrets: [NAMED], container, healthCheck: { type: 'command', command: 'env', shareEnv } });
    const rest = JSON.stringify({ ...task, command: { ...task.command, environment: undefined } });
    for (const form of [MARKER, base64(MARKER)]) expect(rest).not.toContain(form);
    const inherited = execFileSync('/bin/sh', ['-c', task.health_check.command.value], { env: { PASSWORD: MARKER } });
    expect(inherited.includes(MARKER)).toBe(shareEnv);
  });

  it("is the batch's own for each of its tasks, though the hash and the spec stay the same", () => {
    for (const db of ['first', 'other', 'a longer one']) {
      const [{ call }] = decodeBatch(buildBatch(batchWith({ secrets: [NAMED] }, { db }, [1, 2, 10])));
      expect(tasksOf(call).map((task) => passwordOf(task).secret.value.data)).toEqual(Array(3).fill(base64(db)));
    }
  });

  it('is not kept in the cache', () => {
    const [cache, naming] = [new SpecCache(), resolveNaming({})];
    const [entry] = batchWith({ secrets: [NAMED] }, { db: MARKER }).specs;
    cache.describeTask(new Writer(1024), cache.compile(entry, naming));
    const next = cache.compile({ ...entry, secretValues: { db: 'next' } }, naming);
    expect(next.templates).toEqual([]);
    expect(inspect(next, { depth: null })).not.toContain(MARKER);
  });

  it.each([
    ['is missing', undefined, '"db" must be given'],
    ['is under another name', { other: MARKER }, '"db" must be given'],
    ['is bytes', { db: Buffer.from(MARKER) }, 'as text'],
    ['holds a NUL', { db: `${MARKER}\0` }, 'NUL'],
    ['holds half a character', { db: `${MARKER}\ud800` }, 'valid Unicode'],
    ['fits only once', { db: MARKER + 'é'.repeat(MAX_SECRET_BYTES / 4) }, 'at most 32 KiB'],
  ])('that %s fails the task, takes nothing, and is not quoted', (_, secretValues, problem) => {
    const changes = { secrets: [NAMED, { ...NAMED, env: 'COPY' }] };
    const [{ failures }] = buildBatch(batchWith(changes, secretValues)).launches;
    expect(failures).toEqual([{ task: 0, code: 'invalid-task', message: expect.stringContaining(problem) }]);
    expect(failures[0].message).not.toContain(MARKER);
    expect(() => validateSecretValues({ ...SMALL_TASK, ...changes }, secretValues)).toThrow(failures[0].message);
    const { builder, add } = builderOf();
    const before = builder.remaining;
    expect(() => add(changes, { secretValues })).toThrow(failures[0].message);
    expect(builder.remaining).toEqual(before);
  });
});

describe('a reference', () => {
  const volume = { container_path: 'certs/key', mode: 'RO', source: { type: 'SECRET', secret: SENT_REFERENCE } };

  it('goes into a variable, and into a file in a container of its own', () => {
    const task = build({ secrets: [{ ...REFERENCE, env: 'PASSWORD', file: 'certs/key' }] });
    expect(passwordOf(task)).toEqual({ name: 'PASSWORD', type: 'SECRET', secret: SENT_REFERENCE });
    expect(task.container).toEqual({ type: 'MESOS', volumes: [volume] });
  });

  it('goes to a custom executor, beside the other volumes', () => {
    const { executor } = build({
      executor: CUSTOM,
      container: { type: 'mesos', volumes: [{ containerPath: 'data', hostPath: '/data', mode: 'rw' }] },
      secrets: [
        { reference: 'db', env: 'PASSWORD' },
        { ...REFERENCE, file: 'certs/key' },
      ],
    });
    expect(passwordOf(executor).secret).toEqual({ type: 'REFERENCE', reference: { name: 'db' } });
    expect(executor.container.volumes).toEqual([{ container_path: 'data', host_path: '/data', mode: 'RW' }, volume]);
  });

  it("gives an image its registry's config", () => {
    const { container } = build({ container: { ...IMAGE, pullConfig: REFERENCE } });
    expect(container.mesos.image.docker).toEqual({ name: 'nginx', config: SENT_REFERENCE });
  });
});

it('builds the same bytes for a task with no secrets, an empty list of them, or values that it does not name', () => {
  const bytesOf = (...args) => buildBatch(batchWith(...args)).bytes;
  expect(bytesOf({ secrets: [] }, { db: MARKER })).toEqual(bytesOf({}));
});

const fileAt = (file) => ({ secrets: [{ ...REFERENCE, file }] });

it.each([
  ['secrets must be a list', { secrets: { db: MARKER } }],
  ['secrets[0] must be given', { secrets: [MARKER] }],
  ['secrets[0].value must not be in a spec', { secrets: [{ env: 'A', value: MARKER }] }],
  ['secrets[0] must have a name or a reference.', { secrets: [{ env: 'A' }] }],
  ['secrets[0] must have a name or a reference, not both', { secrets: [{ ...NAMED, reference: 'a' }] }],
  ['secrets[0].name must be given', { secrets: [{ ...NAMED, name: '' }] }],
  ['secrets[0].key goes only with a reference', { secrets: [{ ...NAMED, key: 'a' }] }],
  ['secrets[0].key must be given', { secrets: [{ reference: 'a', key: '', env: 'A' }] }],
  ['secrets[0].env must be given', { secrets: [{ name: 'db' }] }],
  ['secrets[0].env must be only the name', { secrets: [{ ...NAMED, env: `A=${MARKER}` }] }],
  ['secrets[0].file is refused', { secrets: [{ name: 'db', file: 'a' }] }],
  ['secrets[0] must be a reference', { secrets: [NAMED], executor: CUSTOM }],
  ['secrets[0] must have env or file', { secrets: [REFERENCE] }],
  ['secrets[0].reference is not resolved for Docker', { ...fileAt('a'), container: DOCKER }],
  ['secrets[0].env names a variable', { secrets: [NAMED], env: { PASSWORD: 'a' } }],
  ['secrets[0].env names a variable', { secrets: [NAMED], launchEnv: { PASSWORD: 'taskId' } }],
  ['secrets[0].env names a variable', { secrets: [NAMED], ports: [{ name: 'a', env: ['PASSWORD'] }] }],
  ['secrets[1].env names a variable', { secrets: [NAMED, { ...REFERENCE, env: 'PASSWORD' }] }],
  ...['../a', 'a/../../b', 'a/', '.', '/'].map((file) => ['secrets[0].file must be the path', fileAt(file)]),
  ['secrets[1].file is already', { secrets: [...fileAt('a').secrets, ...fileAt('./a').secrets] }],
  ['pullConfig works only with', { container: { ...DOCKER, pullConfig: REFERENCE } }],
  ['pullConfig needs container.image', { container: { type: 'mesos', pullConfig: REFERENCE } }],
  ['pullConfig must be given', { container: { ...IMAGE, pullConfig: MARKER } }],
  ['pullConfig.name is refused', { container: { ...IMAGE, pullConfig: { name: 'db' } } }],
  ['pullConfig.value must not be in a spec', { container: { ...IMAGE, pullConfig: { value: MARKER } } }],
])('refuses a spec: %s (%#)', (problem, changes) => {
  const validate = () => validateTaskSpec({ ...SMALL_TASK, ...changes });
  expect(validate).toThrow(problem);
  expect(validate).toThrow(expect.objectContaining({ message: expect.not.stringContaining(MARKER) }));
});
