// The commands and views that users reach, bound to one term's state.
import { statusAfterRequest } from '@paceline/fleet';
import type { Commands, JobRequest, StopRequest } from './commands.js';
import { setHostMode } from './draining.js';
import { changeGates, setFleetStatus } from './fleet.js';
import { restartJob, rollBackJob, scaleJob, setGoal, startJob, submitJob } from './jobs/changes.js';
import { checkEtag, checkNotDeleting, digestOf, isRepeat, jobNamed, rememberRequest } from './jobs/requests.js';
import type { Job } from './model/job.js';
import { confirmRecovery, subscribeRestored } from './recovery/confirm.js';
import { giveUpByForce } from './recovery/giving-up.js';
import { agentView, hostView, listAgents } from './reports/agents.js';
import { listEndpoints } from './reports/endpoints.js';
import { jobView, listJobs, listVersions } from './reports/jobs.js';
import { planFor } from './reports/plan.js';
import { fleetView, overview, recoveryView } from './reports/scheduler.js';
import { explain } from './reports/why.js';
import { settle } from './settle.js';
import type { State } from './state.js';
import type { JobView, RecoveryView, Views } from './views.js';

export function commandsOf(state: State): Commands {
  const changeJob = (
    name: string,
    request: JobRequest,
    asked: readonly unknown[],
    change: (job: Job) => void,
  ): JobView => {
    const job = jobNamed(state, name);
    const digest = digestOf(request, asked);
    if (!isRepeat(job, digest)) {
      checkEtag(name, job, request);
      if (asked[0] !== 'delete') checkNotDeleting(job);
      change(job);
      rememberRequest(state, job, digest);
      settle(state);
    }
    return jobView(job);
  };
  const stopJob = (name: string, goal: 'stop' | 'delete', request: StopRequest): JobView =>
    changeJob(name, request, request.force ? [goal, 'force'] : [goal], (job) => {
      setGoal(state, job, goal);
      if (request.force) giveUpByForce(state, job.tasks());
    });
  const changeRecovery = (change: (state: State) => void): RecoveryView => {
    change(state);
    settle(state);
    return recoveryView(state);
  };
  return {
    submit(file, request) {
      const { action, job } = submitJob(state, file, request);
      settle(state);
      return { action, job: jobView(job) };
    },
    scale: (name, count, request) =>
      changeJob(name, request, ['scale', count], (job) => scaleJob(state, job, count, request.actor)),
    stop: (name, request) => stopJob(name, 'stop', request),
    start: (name, request) => changeJob(name, request, ['start'], (job) => startJob(state, job)),
    delete: (name, request) => stopJob(name, 'delete', request),
    restart: (name, request) => changeJob(name, request, ['restart'], (job) => restartJob(state, job, request.actor)),
    rollBack: (name, to, request) =>
      changeJob(name, request, ['rollback', to, ...(request.rerun ? [request.rerun] : [])], (job) =>
        rollBackJob(state, job, to, request),
      ),
    setHostMode: (hostname, mode, options) => setHostMode(state, hostname, mode, options),
    setLaunchesPaused: (launchesPaused) =>
      changeRecovery(() => {
        if (launchesPaused !== state.scheduler.launchesPaused) changeGates(state, { launchesPaused });
      }),
    subscribeRestored: () => changeRecovery(subscribeRestored),
    confirmRecovery: () => changeRecovery(confirmRecovery),
    requestFleet(request) {
      const { status } = state.scheduler.fleet;
      const next = statusAfterRequest(status, request);
      if (next !== status) setFleetStatus(state, next);
      return fleetView(state);
    },
    moveFleet(expected, next, at) {
      if (state.scheduler.fleet.status !== expected) return false;
      setFleetStatus(state, next, at.getTime());
      return true;
    },
  };
}

export function viewsOf(state: State): Views {
  return {
    overview: () => overview(state),
    jobs: (page) => listJobs(state, page),
    job: (name) => jobView(jobNamed(state, name)),
    jobId: (name) => jobNamed(state, name).record.id,
    specAt: (name, version) => jobNamed(state, name).versions.get(version)?.spec,
    versions: (name) => listVersions(jobNamed(state, name)),
    why: (name) => explain(state, jobNamed(state, name)),
    plan: (file, options) => planFor(state, file, options),
    agents: (page) => listAgents(state, page),
    agent(agentId) {
      const node = state.cluster.nodes.get(agentId);
      return node && agentView(state, node);
    },
    host: (hostname) => hostView(state, hostname),
    agentUrl: (agentId) => state.cluster.agents.get(agentId)?.url,
    hostnameOf: (agentId) => state.cluster.agents.get(agentId)?.hostname,
    endpoints: () => listEndpoints(state),
    fleet: () => fleetView(state),
    recovery: () => recoveryView(state),
  };
}
