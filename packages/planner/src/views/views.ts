// What users can look at, bound to one term's owners. No view changes anything that the planner decides by.
import type { Owners } from '../events/owners.js';
import { agentView, listAgents } from './agents.js';
import { countAwaitingPromotion } from './canaries.js';
import { Endpoints } from './endpoints.js';
import { failedInstances } from './failed-instances.js';
import { hostView, listDrains, planDrain, unfinishedDrains } from './hosts.js';
import { reachOf } from './job-reach.js';
import { diffVersions, jobNamed, jobView, listActiveJobs, listJobs, listVersions } from './jobs.js';
import { planChange, planFor } from './plan.js';
import { listPools, poolNamed, poolViewer } from './pools.js';
import { diagnostics, fleetView, overview, recoveryView } from './scheduler.js';
import { listSecrets } from './secret-list.js';
import type { Views } from './types.js';
import { countVolumes, listVolumes } from './volumes.js';
import { explain } from './why.js';

export function viewsOf(owners: Owners): Views {
  const { agents } = owners.cluster;
  const endpoints = new Endpoints(owners);
  return {
    overview: () => overview(owners),
    jobs: (page) => listJobs(owners, page),
    activeJobs: (limit) => listActiveJobs(owners, limit),
    job: (name) => jobView(owners, jobNamed(owners, name)),
    jobId: (name) => jobNamed(owners, name).id,
    poolOfJob: (name) => owners.jobs.byName.get(name)?.pool.name,
    reachOf(name) {
      const job = owners.jobs.byName.get(name);
      return job && reachOf(job, owners.jobs.childrenOf(job));
    },
    rightsOfPool: (name) => owners.pools.byName.get(name)?.policy,
    instanceNumbers: (name) => jobNamed(owners, name).record.instanceNumbers,
    specAt: (name, version) => jobNamed(owners, name).versions.get(version)?.spec,
    versions: (name) => listVersions(jobNamed(owners, name)),
    diff: (name, request) => diffVersions(jobNamed(owners, name), request),
    failedInstances: (name, execution) => failedInstances(jobNamed(owners, name), execution),
    why: (name) => explain(owners, jobNamed(owners, name)),
    plan: (file, options) => planFor(owners, file, options),
    *planChange(name, request, secrets) {
      return yield* planChange(owners, jobNamed(owners, name), request, secrets);
    },
    pools: (page) => listPools(owners, page),
    pool: (name) => poolViewer(owners)(poolNamed(owners, name)),
    secrets: (page) => listSecrets(owners, page),
    volumes: (page) => listVolumes(owners, page),
    agents: (page) => listAgents(owners, page),
    agent(agentId) {
      const agent = agents.get(agentId);
      return agent && agentView(owners, agent);
    },
    host: (hostname) => hostView(owners, hostname),
    drains: (page) => listDrains(owners, page),
    planDrain: (hostnames, terms) => planDrain(owners, hostnames, terms),
    unfinishedDrains: () => unfinishedDrains(owners),
    agentUrl: (agentId) => agents.get(agentId)?.info.url,
    hostnameOf: (agentId) => agents.get(agentId)?.info.hostname,
    endpoints: () => endpoints.list(),
    countAwaitingPromotion: () => countAwaitingPromotion(owners),
    dependencyCounts: () => owners.dependencies.counts,
    volumeCounts: () => countVolumes(owners),
    preemptionCounts: () => owners.preemptions.counts,
    firingCounts: () => ({ ...owners.schedules.totals }),
    fleet: () => fleetView(owners),
    recovery: () => recoveryView(owners),
    diagnostics: () => diagnostics(owners),
  };
}
