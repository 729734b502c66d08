import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { PACELINE } from '@paceline/test-programs';
import { serve } from '@paceline/testkit/scripted-server';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { batch, runInProcess, service } from './support.js';

const yaml = (name, servicePort) =>
  `name: ${name}\nresources: { cpus: 1 }\ncommand: "true"\nports:\n  - name: http\n    servicePort: ${servicePort}\n`;

it('checks every file, whatever is wrong with those before it', async () => {
  const [missing, bad] = [join(temporaryDir(), 'missing.yaml'), fileWith(`${yaml('typo', 80)}instanses: 2\n`)];
  const good = fileWith(`${yaml('a', 81)}---\n${yaml('b', 82)}`);
  expect(await runInProcess(['validate', good])).toEqual({
    code: 0,
    stdout: `${good} is valid, with 2 jobs.`,
    stderr: '',
  });

  const { code, stdout, stderr } = await runInProcess(['validate', missing, bad, good]);
  expect([code, stdout]).toEqual([1, `${good} is valid, with 2 jobs.`]);
  expect(stderr.split('\n')).toEqual([
    expect.stringContaining(`${missing}: cannot be read`),
    `${bad}: line 7, column 1: instanses is not a known key. Did you mean "instances"?`,
    'error: Found faults in 2 of 3 files.',
    '',
  ]);
  expect(JSON.parse((await runInProcess(['validate', bad, good, '--json'])).stdout)).toMatchObject({
    valid: false,
    files: [
      { file: bad, valid: false, problems: [{ path: 'instanses', line: 7, column: 1 }] },
      { file: good, valid: true, jobs: ['a', 'b'], problems: [] },
    ],
  });
  expect((await runInProcess(['validate'])).code).toBe(2);
});

it.each(['validate', 'run', 'plan'])('has %s refuse a name or a service port that two jobs claim', async (command) => {
  const first = fileWith(yaml('web', 80));
  const second = fileWith(`${yaml('db', 81)}---\n${yaml('web', 80)}---\n${yaml('api', 81)}`);
  const ports = [{ name: 'admin', servicePort: 80 }];
  const third = fileWith([batch('report', 'true', { ports }), service('edge', { overrides: { 0: { ports } } })]);
  const { url, requests } = await serve(({ response }) => response.end());
  const { code, stderr } = await runInProcess([command, first, second, third], { PACELINE_URL: url });
  expect([code, requests]).toEqual([1, []]);
  expect(stderr.split('\n').filter((line) => line.includes(': line '))).toEqual([
    `${second}: line 8, column 1: name is web, like that of a job in ${first}: rename one.`,
    `${second}: line 20, column 5: ports[0].servicePort is 81, which belongs to the job db in ${second}: choose another.`,
    expect.stringContaining('overrides.0.ports[0].servicePort is 80, which belongs to the job web'),
  ]);
});

it('says when a file has more faults than it lists', async () => {
  const keys = Array.from({ length: 120 }, (_, at) => `unknown${at}: 1\n`).join('');
  const { stderr } = await runInProcess(['validate', fileWith(yaml('web', 80) + keys)]);
  expect(stderr).toContain('There are more problems after these.');
});

it('reads standard input', async () => {
  const { stdout } = await execa('node', [PACELINE, 'validate', '-'], { input: yaml('web', 80) });
  expect(stdout).toBe('standard input is valid, with 1 job.');
});
