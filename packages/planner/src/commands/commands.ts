// What users can ask for, bound to one term's owners.
import { statusAfterRequest } from '@paceline/fleet';
import type { Owners } from '../events/owners.js';
import { settle } from '../events/settle.js';
import type { Job } from '../jobs/job.js';
import type { Author } from '../records/log.js';
import { hostViews } from '../views/hosts.js';
import { jobNamed, jobView } from '../views/jobs.js';
import { fleetView, recoveryView } from '../views/scheduler.js';
import type { JobView, RecoveryView } from '../views/types.js';
import { setGoal } from '../workloads/lifecycle.js';
import { promoteJob } from '../workloads/promotion.js';
import { ensureStartup } from '../workloads/startups.js';
import { checkNotDeleting } from '../workloads/submission.js';
import { CLUSTER_RECORDERS } from './audit/cluster.js';
import { JOB_RECORDERS } from './audit/jobs.js';
import { SECRET_RECORDERS } from './audit/secrets.js';
import { recorded, type Recorders } from './audit/trail.js';
import { VOLUME_RECORDERS } from './audit/volumes.js';
import { setHostModes } from './hosts.js';
import { killTasks, restartInstance } from './instances.js';
import { restartJob, rollBackJob, scaleJob, startFailed, startJob, submitJob } from './jobs.js';
import { deletePool, setPools } from './pools.js';
import { checkEtag, digestOf, isRepeat, rememberRequest } from './requests.js';
import { secretCommands } from './secrets.js';
import { triggerJob } from './trigger.js';
import type { Commands, JobRequest, StopRequest } from './types.js';
import { destroyVolume } from './volumes.js';

const RECORDERS: Recorders = { ...JOB_RECORDERS, ...CLUSTER_RECORDERS, ...SECRET_RECORDERS, ...VOLUME_RECORDERS };

export function commandsOf(owners: Owners): (author: Author) => Commands {
  const commands = unrecordedCommandsOf(owners);
  return (author) => recorded(owners, commands, RECORDERS, author);
}

function unrecordedCommandsOf(owners: Owners): Commands {
  const { controls, sweeps, doubts } = owners;
  const changeJob = (
    name: string,
    request: JobRequest,
    asked: readonly unknown[],
    change: (job: Job) => void,
  ): JobView => {
    const job = jobNamed(owners, name);
    const digest = digestOf(request, asked);
    if (!isRepeat(job, digest)) {
      request.checkAllowed?.();
      checkEtag(owners, name, request);
      if (asked[0] !== 'delete') checkNotDeleting(job);
      change(job);
      ensureStartup(owners, job);
      rememberRequest(owners, job, digest);
      sweeps.advance(job);
      settle(owners);
    }
    return jobView(owners, job);
  };
  const stopJob = (name: string, goal: 'stop' | 'delete', request: StopRequest): JobView =>
    changeJob(name, request, request.force ? [goal, 'force'] : [goal], (job) => {
      setGoal(owners, job, goal);
      const ids = new Set([job, ...(goal === 'delete' ? owners.jobs.childrenOf(job) : [])].map(({ id }) => id));
      if (request.force) doubts.giveUpByForce(({ jobId }) => ids.has(jobId));
    });
  const changeRecovery = (change: () => void): RecoveryView => {
    change();
    sweeps.advance();
    settle(owners);
    return recoveryView(owners);
  };
  return {
    submit(file, request) {
      const { action, job } = submitJob(owners, file, request);
      sweeps.advance(job);
      settle(owners);
      return { action, job: jobView(owners, job) };
    },
    scale: (name, count, request) =>
      changeJob(name, request, ['scale', count], (job) => scaleJob(owners, job, count, request.actor)),
    stop: (name, request) => stopJob(name, 'stop', request),
    start: (name, request) =>
      request.failed
        ? changeJob(name, request, ['start', 'failed'], (job) => startFailed(owners, job))
        : changeJob(name, request, ['start'], (job) => startJob(owners, job)),
    delete: (name, request) => stopJob(name, 'delete', request),
    restart: (name, { instance, ...request }) =>
      instance === undefined
        ? changeJob(name, request, ['restart'], (job) => restartJob(owners, job, request.actor))
        : changeJob(name, request, ['restart', instance], (job) => restartInstance(owners, job, instance)),
    kill: (name, request) =>
      changeJob(name, request, ['kill', request.instance, request.taskId], (job) => killTasks(owners, job, request)),
    rollBack: (name, to, request) =>
      changeJob(name, request, ['rollback', to, ...(request.rerun ? [request.rerun] : [])], (job) =>
        rollBackJob(owners, job, to, request),
      ),
    promote: (name, request) => changeJob(name, request, ['promote'], (job) => promoteJob(owners, job)),
    trigger(name, request) {
      const triggered = triggerJob(owners, jobNamed(owners, name), request);
      sweeps.advance();
      settle(owners);
      return triggered;
    },
    setHostModes(hostnames, mode, request = {}) {
      setHostModes(owners, hostnames, mode, request);
      return hostViews(owners, hostnames);
    },
    setPools: (specs) => setPools(owners, specs),
    deletePool: (name) => deletePool(owners, name),

    ...secretCommands(owners),
    destroyVolume: (id, request) => destroyVolume(owners, id, request),
    setLaunchesPaused: (launchesPaused) =>
      changeRecovery(() => {
        if (launchesPaused !== controls.record.launchesPaused) controls.switch({ launchesPaused });
      }),
    subscribeRestored: () => changeRecovery(() => owners.restore.subscribe()),
    confirmRecovery: () =>
      changeRecovery(() => {
        owners.restore.confirm();
        doubts.safeguard.confirm();
        owners.strays.safeguard.confirm();
      }),
    requestFleet(request) {
      const { status } = controls.record.fleet;
      const next = statusAfterRequest(status, request);
      if (next !== status) controls.setFleetStatus(next);
      return fleetView(owners);
    },
    moveFleet(expected, next, at) {
      if (controls.record.fleet.status !== expected) return false;
      controls.setFleetStatus(next, at.getTime());
      return true;
    },
  };
}
