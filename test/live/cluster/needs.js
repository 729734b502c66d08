// Says what `npm run test:live` lacks before anything is started.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const PROGRAMS = ['mesos-master', 'mesos-agent', 'mesos-executor', 'mesos-containerizer', 'mesos-fetcher'];

function findLack(folder) {
  if (!folder) return 'MESOS_BIN is not set';
  const missing = PROGRAMS.filter((name) => !existsSync(join(folder, name)));
  if (missing.length > 0) return `${folder} has no ${missing.join(', ')}`;
  if (process.platform !== 'linux') return 'This system is not Linux';
  return spawnSync('curl', ['--version']).status === 0 ? undefined : 'curl is not on the path';
}

const lack = findLack(process.env.MESOS_BIN);
if (lack) {
  console.error(`${lack}. The live tests start real Mesos daemons on loopback. They need Linux, curl for Mesos' HTTP
health checks, and a folder with these programs of Mesos 1.11 or later:

  ${PROGRAMS.join(' ')}

Name it as in: MESOS_BIN=/path/to/folder npm run test:live
Without Mesos, "npm test" runs the same stories on the fake master.`);
  process.exitCode = 1;
}
