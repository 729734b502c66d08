import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Framework, task } from '@paceline/mesos-kit/framework';
import { isAlive } from '@paceline/testkit/processes';
import { startFakeMaster } from '@paceline/test-programs';
import { temporaryDir } from '@paceline/testkit/temporary';
import { runInProcess } from './cli/support.js';

test.each(['SIGINT', 'SIGKILL'] as const)(
  '%s to the fake master leaves no process or sandbox behind',
  async (signal) => {
    const master = await startFakeMaster({
      agents: 1,
      args: ['--execute', '--hostname', 'mine', '--attributes', 'rack:r1'],
    });
    const framework = new Framework(master.url);
    await framework.subscribe();
    const offer = await framework.offer(30_000);
    expect(offer).toMatchObject({ hostname: 'mine', attributes: [{ name: 'rack' }] });

    const note = join(temporaryDir(), 'note');
    await framework.launch(offer, [task(offer, 't', `sleep 60 & echo $! $PWD > ${note}; wait`)]);
    const [pid, sandbox] = (await master.until(() => existsSync(note) && readFileSync(note, 'utf8').trim())).split(' ');
    expect(isAlive(pid)).toBe(true);

    expect(await master.stop(signal)).toMatchObject({ code: signal === 'SIGINT' ? 0 : null, stdout: master.url });
    await expect.poll(() => [isAlive(pid), existsSync(sandbox)]).toEqual([false, false]);
  },
);

test('the fake master explains resources that it cannot read', async () => {
  const { code, stderr } = await runInProcess(['fake-master', '--listen', '127.0.0.1:0', '--resources', 'cpus=4']);
  expect([code, stderr]).toEqual([1, expect.stringContaining("'cpus=4' is not name:value")]);
});
