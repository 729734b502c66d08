// A scheduler and a fake master in one process.
import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { startFakeMaster } from '@paceline/fake-master';
import { DEFAULT_VOLUME_ROLE } from '@paceline/jobspec';
import { messageOf } from '@paceline/mesos/errors';
import { reuseDataDir, temporaryDataDir } from '../../common/dev-data.js';
import { Cleanups } from '../../server/cleanups.js';
import { startScheduler, type Scheduler } from '../../server/scheduler.js';
import type { GivenSettings } from '../../server/settings/table.js';
import { printNextSteps, runExample } from './example.js';
import { devSecretKeysFile } from './secret-keys.js';
import { putVolumesBack } from './volumes.js';

/** They differ, so that constraints have something to work on. */
const AGENTS = ['a', 'a', 'b'].map((rack) => ({ attributes: `rack:${rack}` }));
/** A volume needs a role other than `*`. */
const ROLES = `*,${DEFAULT_VOLUME_ROLE}`;

export async function startDev(given: GivenSettings, withExample: boolean): Promise<Scheduler> {
  const cleanups = new Cleanups();
  const scheduler = await cleanups.runIfFails(async () => {
    // The master runs commands as our user, so the machine's other users must not be able to call it either.
    const [principal, secret] = ['paceline-dev', randomBytes(24).toString('hex')];
    const credentials = [{ principal, secret }];
    const dataDir = given.dataDir || temporaryDataDir();
    const volumes = given.dataDir ? await reuseDataDir(dataDir) : [];
    const volumesDir = resolve(dataDir, 'volumes');
    const master = cleanups.add(await startFakeMaster({ agents: AGENTS, execute: true, credentials, volumesDir }));
    putVolumesBack(master, volumes, principal);
    const secretKeysFile = given.secretKeysFile ?? devSecretKeysFile(dataDir);
    // Any other variable may be meant for a real cluster, whose store this must never touch.
    const env = { PACELINE_LISTEN: process.env.PACELINE_LISTEN, PACELINE_MASTER_SECRET: secret };
    return startScheduler(
      {
        flags: { logFormat: 'text', role: ROLES, ...given, dataDir, secretKeysFile, master: master.url, principal },
        env,
      },
      'dev',
    );
  });

  let isStopping = false;
  const welcome = async (): Promise<void> => {
    if (withExample) await runExample(scheduler.url);
    if (given.logFormat?.toLowerCase() !== 'json') await printNextSteps(scheduler.url);
  };
  welcome().catch((error: unknown) => {
    if (!isStopping) scheduler.log.error({ cause: messageOf(error) }, 'the example did not run');
  });
  return {
    ...scheduler,
    ended: scheduler.ended.finally(() => cleanups.run()),
    stop() {
      isStopping = true;
      scheduler.stop();
    },
  };
}
