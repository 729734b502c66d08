// Some of the stories' jobs have sidecars, which run for good, finish early, or fail.
import type { JobSpec } from '@paceline/jobspec';
import { parseMemberId } from '@paceline/taskbuilder';
import { jobWith, type World } from './world/world.js';

const LASTING = 'sleep 1000000';
const SMALL = { cpus: 0.1, mem: 16 };

/** Now and then gives the job two sidecars. With them and their executor, a task still takes one cpu. */
export function withAnySidecars(spec: JobSpec, { chance }: World): JobSpec {
  if (spec.container?.type === 'docker' || spec.resources.cpus !== 1 || !chance.happens(0.25)) return spec;
  const healthCheck = spec.healthCheck && { tcp: { port: 'admin' }, delay: '1s', interval: '1s' };
  const setup = chance.oneOf([LASTING, 'true', 'sleep 2', ...(spec.kind === 'batch' ? ['sleep 1; exit 1'] : [])]);
  return jobWith({
    ...spec,
    resources: { cpus: 0.7, mem: 32 },
    sharedDirs: ['logs'],
    sidecars: [
      {
        name: 'proxy',
        resources: SMALL,
        command: LASTING,
        ...(healthCheck && { healthCheck, ports: [{ name: 'admin' }] }),
      },
      { name: 'setup', resources: SMALL, command: setup },
    ],
  });
}

export function failSidecar({ chance, mesos }: World) {
  const running = mesos.runningSidecars();
  if (running.length > 0) mesos.faults.endTask({ taskId: chance.oneOf(running) });
}

/** Once all has settled, sidecars run exactly beside the tasks that should have them. */
export function findUnsettledPod({ mesos, views }: World) {
  const [tasks, sidecars] = [mesos.runningTasks(), mesos.runningSidecars()];
  const orphan = sidecars.find((id) => !tasks.some(({ taskId }) => taskId === parseMemberId(id).taskId));
  if (orphan) return `${orphan} runs without its main task`;
  const alone = tasks.find(({ job, taskId }) => views.job(job).spec.sidecars && !sidecars.includes(`${taskId}.1`));
  return alone && `${alone.taskId} runs without its sidecar`;
}
