import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { serve } from '@paceline/testkit/scripted-server';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { runInProcess, service } from './support.js';

describe('variables', () => {
  const WEB = 'name: web\nresources: { cpus: ${{ CPUS }} }\ncommand: ./serve ${{ TAG }} ${HOME} $${{ TAG }}\n';

  it('come from var files in order, and then from --var', async () => {
    const { url, requests } = await serve(({ response }) => response.end());
    const files = ['CPUS=1\nTAG=a\nOTHER=b', 'CPUS=0.5'].flatMap((text) => ['--var-file', fileWith(text)]);
    const { stderr } = await runInProcess(['plan', '--var', 'TAG=a=b', fileWith(WEB), ...files, '--url', url]);
    expect(stderr).not.toContain('OTHER');
    expect(JSON.parse(String(requests.at(-1).body))).toMatchObject({
      resources: { cpus: 0.5 },
      command: './serve a=b ${HOME} ${{ TAG }}',
    });
  });

  it.each(['run', 'plan', 'validate'])('must all be given to %s', async (command) => {
    const file = fileWith(WEB);
    const { code, stderr } = await runInProcess([command, file, '--var', 'CPUS=1']);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${file}: line 3, column 18: The variable "TAG"`)]);
  });

  it.each([
    ['TGA=hunter2', 1, 'No job file uses --var TGA. Did you mean TAG?'],
    ['REGION=hunter2', 0, 'warning: No job file uses --var REGION.'],
    ['hunter2', 2, '--var takes NAME=VALUE'],
    ['A B=hunter2', 2, '--var takes NAME=VALUE'],
  ])('answer --var %s with %i', async (flag, code, words) => {
    const result = await runInProcess([
      'validate',
      fileWith(WEB),
      '--var-file',
      fileWith('CPUS=1\nTAG=a'),
      '--var',
      flag,
    ]);
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(words) });
    expect(result.stderr).not.toContain('hunter2');
  });

  it('name the var file and the line that is wrong', async () => {
    const file = fileWith('CPUS=1\nTAG: a');
    const { code, stderr } = await runInProcess(['validate', fileWith(WEB), '--var-file', file]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${file}: line 2, column 1:`)]);
  });

  it.each([[[]], [['--json']]])('are not made of the text that convert %j prints', async (flags) => {
    const { stdout } = await runInProcess(['convert', fileWith({ id: 'a', cmd: 'echo ${{ A }}' }), ...flags]);
    expect(await runInProcess(['validate', fileWith(stdout)])).toMatchObject({ code: 0 });
  });
});

describe('a folder', () => {
  it('stands for its job files, in the order of their names', async () => {
    const dir = temporaryDir();
    for (const name of ['b.yml', 'a.json', 'C.YAML']) fileWith(service(name), name, dir);
    mkdirSync(join(dir, 'old.yaml'));
    for (const name of ['.hidden.yaml', 'README.md', 'b.yml~', 'old.yaml/d.yaml']) fileWith('no job', name, dir);
    symlinkSync(fileWith(service('linked')), join(dir, 'e.yaml'));
    symlinkSync(join(dir, 'gone'), join(dir, 'f.yaml'));
    const { files } = JSON.parse((await runInProcess(['validate', dir, '--json'])).stdout);
    expect(files).toMatchObject([
      ...['C.YAML', 'a.json', 'b.yml', 'e.yaml'].map((name) => ({ file: join(dir, name), valid: true })),
      { file: join(dir, 'f.yaml'), problems: [{ message: expect.stringContaining('cannot be read') }] },
    ]);
  });

  it.each(['run', 'plan', 'validate'])('is refused by %s if it has none', async (command) => {
    const { code, stderr } = await runInProcess([command, temporaryDir()]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('a folder with no .yaml, .yml or .json file')]);
  });
});
