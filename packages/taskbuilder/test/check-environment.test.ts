// Runs a check as Mesos does: in a shell that has inherited the task's variables.
import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { buildOne } from './offers.js';

const env = {
  PASSWORD: 'hunter2',
  'odd-name.1': 'hunter2',
  "it's $(odd)": 'hunter2',
  '-i': 'hunter2',
  PATH: '/hunter2',
};
const FIELDS = { env, launchEnv: { HOST: 'hostname' }, ports: [{ name: 'http', env: ['PORT'] }] };

function runCheck(command: string, shareEnv: boolean | undefined) {
  const task = buildOne({ ...FIELDS, healthCheck: { type: 'command', command, shareEnv } });
  const inherited = Object.fromEntries(task.command.environment.variables.map(({ name, value }) => [name, value]));
  const options = { env: { MESOS_SANDBOX: '/sandbox', ...inherited }, encoding: 'utf8' } as const;
  return execFileSync('/bin/sh', ['-c', task.health_check.command.value], options);
}

it.each([
  [undefined, undefined],
  [true, { type: 'custom' }],
  [false, undefined],
])('writes no value into a check with shareEnv %s and the executor %j', (shareEnv, executor) => {
  const { health_check } = buildOne({ ...FIELDS, executor, healthCheck: { type: 'command', command: 'a', shareEnv } });
  expect(health_check.command).not.toHaveProperty('environment');
  expect(JSON.stringify(health_check)).not.toMatch(/hunter2|host-1|31000/);
});

it("lets a check inherit the task's variables", () => {
  expect(runCheck('echo $PASSWORD $PORT $PELOTON_JOB_ID', undefined)).toBe('hunter2 31000 web\n');
});

it("hides every one of them with shareEnv false, and leaves Mesos' own", () => {
  const seen = runCheck('env', false);
  expect(seen).not.toMatch(/hunter2|^(HOST|PORT|PELOTON\w+)=/m);
  expect(seen).toContain('MESOS_SANDBOX=/sandbox');
});

it('keeps the quoting and the exit code of such a check', () => {
  expect(runCheck(`echo 'a  b' "[$PASSWORD]"\necho c # d`, false)).toBe('a  b []\nc\n');
  expect(() => runCheck('exit 3', false)).toThrow(expect.objectContaining({ status: 3 }));
});
