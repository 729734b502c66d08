import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Framework, scalar, task } from '@paceline/mesos-kit/framework';
import { startFakeMaster } from '../src/index.js';
import { NOW } from './harness.js';

const WAIT_MS = 30_000;
const agent = 'localhost';

async function start(volumesDir) {
  const master = await startFakeMaster({ execute: true, volumesDir });
  onTestFinished(() => master.close());
  master.faults.reserve({ agent, role: 'prod', resources: 'disk:64', persistenceId: 'v1' });
  let count = 0;
  /** A new framework runs the command on the volume. With `isRenewed` it first destroys that and creates it again. */
  const run = async (command, isRenewed = false) => {
    const framework = new Framework(master.url);
    await framework.subscribe({ role: 'prod' });
    const offer = await framework.offer(WAIT_MS);
    const volumes = offer.resources.filter(({ disk }) => disk);
    const info = task(offer, `t${++count}`, command, { resources: [scalar('cpus', 1), ...volumes] });
    const renewal = [
      { type: 'DESTROY', destroy: { volumes } },
      { type: 'CREATE', create: { volumes } },
    ];
    const operations = [...(isRenewed ? renewal : []), { type: 'LAUNCH', launch: { task_infos: [info] } }];
    await framework.call('ACCEPT', { offer_ids: [offer.id], operations, filters: NOW });
    const statuses = await framework.follow(info.task_id.value, undefined, WAIT_MS);
    await framework.call('TEARDOWN');
    return statuses.at(-1).state;
  };
  return { master, run };
}

test("a volume's files outlast its task, its agent's id and the master, until DESTROY", async () => {
  const volumesDir = mkdtempSync(join(tmpdir(), 'volumes-'));
  onTestFinished(() => rmSync(volumesDir, { recursive: true }));
  const first = await start(volumesDir);
  await first.run('echo a >> data/file');
  first.master.faults.replaceAgent({ agent });
  await first.run('echo b >> data/file');
  await first.master.close();

  const second = await start(volumesDir);
  await second.run('echo c >> data/file');
  expect(readFileSync(join(volumesDir, 'agent-1/prod/v1/file'), 'utf8')).toBe('a\nb\nc\n');
  expect(await second.run('test -d data && test ! -e data/file', true)).toBe('TASK_FINISHED');
});
