// Mesos gives each executor and task a session of its own, and they outlive their agent. So every process of a cluster
// inherits a variable that names the cluster's temporary folder, and that is how they are found again.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const MARK = 'LIVE_TEST_FOLDER';

export const markOf = (folder) => ({ [MARK]: `${folder}/` });

function environmentOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
  } catch {
    // It has ended, or is another user's.
    return [];
  }
}

/** The processes that are marked with the folder, or with one inside it. */
export function findMarked(folder) {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.filter((pid) => environmentOf(pid).some((entry) => entry.startsWith(`${MARK}=${folder}/`))).map(Number);
}

export async function killMarked(folder) {
  // A process may fork as it is killed, and shows no variables in the middle of an exec. So look twice.
  for (let emptyRounds = 0; emptyRounds < 2; await sleep(20)) {
    const pids = findMarked(folder);
    emptyRounds = pids.length === 0 ? emptyRounds + 1 : 0;
    for (const pid of pids) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has just ended.
      }
    }
  }
}
