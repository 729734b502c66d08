// The views as each kind of caller sees them.
import type { Plan } from '@paceline/api';
import { redactJob, type JobFile } from '@paceline/jobspec';
import { Refusal, type Sliced, type Views } from '@paceline/planner';
import type { Caller } from '../tokens.js';
import type { TaskDefaults } from './pool-bounds.js';
import { forbidden, hasPool, outsideText } from './scope.js';
import { TeamChecks } from './team-checks.js';

export function viewsSeenBy(caller: Caller, views: Views, defaults: TaskDefaults): Views {
  if (caller.access === 'admin') return views;
  return caller.access === 'team' ? ofTeam(caller, views, defaults) : withoutSecrets(views);
}

/** A team starts from what a read token sees, so a new view shows it no more until it is named here. */
function ofTeam(caller: Caller, whole: Views, defaults: TaskDefaults): Views {
  const redacted = withoutSecrets(whole);
  const checks = new TeamChecks(caller, whole, defaults);
  const foreignPoolOf = (name: string): string | undefined => {
    const pool = whole.poolOfJob(name);
    return pool === undefined || hasPool(caller, pool) ? undefined : pool;
  };
  const viewsOf = (name: string): Views => (foreignPoolOf(name) === undefined ? whole : redacted);
  function* withWarning(name: string, pool: string, planning: Sliced<Plan>): Sliced<Plan> {
    const warning = `${outsideText(caller, pool, `Job ${name}`)} So it may not make this change.`;
    try {
      const plan = yield* planning;
      return { ...plan, summary: `${plan.summary} ${warning}` };
    } catch (error) {
      // That refusal suggests the name of one of the pool's secrets, which a team may not list.
      throw error instanceof Refusal && error.code === 'unknown-secret' ? forbidden(warning) : error;
    }
  }

  return {
    ...redacted,
    secrets: (page) => whole.secrets({ ...page, within: caller.pools ?? [] }),
    job: (name) => viewsOf(name).job(name),
    versions: (name) => viewsOf(name).versions(name),
    specAt: (name, version) => viewsOf(name).specAt(name, version),
    diff: (name, request) => viewsOf(name).diff(name, request),
    // These are generators, so that they are judged in the turn in which the plan begins.
    *plan(file, options) {
      const pool = foreignPoolOf(file.name);
      if (pool !== undefined) return yield* withWarning(file.name, pool, redacted.plan(file, options));
      return yield* whole.plan(checks.admitFile(file), options);
    },
    *planChange(name, request, secrets) {
      const pool = foreignPoolOf(name);
      if (pool !== undefined) return yield* withWarning(name, pool, redacted.planChange(name, request));
      if (request.type === 'scale') checks.checkScale(name, request.instances);
      else if (request.type === 'rollback') checks.checkRollback(name, request.version);
      else checks.checkLaunch(name);
      return yield* whole.planChange(name, request, secrets);
    },
  };
}

/** It names every view, so that a new one does not compile until somebody has decided what a read token sees of it. */
function withoutSecrets(views: Views): Views {
  const { overview, jobs, activeJobs, jobId, instanceNumbers, why, agents, agent, host, agentUrl, hostnameOf } = views;
  const { drains, planDrain, unfinishedDrains, endpoints, fleet, recovery, diagnostics, pools, pool } = views;
  return {
    ...{
      overview,
      jobs,
      activeJobs,
      jobId,
      instanceNumbers,
      why,
      agents,
      agent,
      host,
      drains,
      planDrain,
      unfinishedDrains,
      agentUrl,
      hostnameOf,
      endpoints,
      fleet,
      recovery,
      diagnostics,
      pools,
      pool,
    },
    job: (name) => withRedactedSpec(views.job(name)),
    versions: (name) => views.versions(name).map(withRedactedSpec),
    specAt(name, version) {
      const spec = views.specAt(name, version);
      return spec && redactJob(spec);
    },
    failedInstances: views.failedInstances,
    dependencyCounts: views.dependencyCounts,
    countAwaitingPromotion: views.countAwaitingPromotion,
    firingCounts: views.firingCounts,
    preemptionCounts: views.preemptionCounts,
    secrets: views.secrets,
    volumes: views.volumes,
    volumeCounts: views.volumeCounts,
    poolOfJob: views.poolOfJob,
    rightsOfPool: views.rightsOfPool,
    // It holds whole specs, and serves only the checks of a team's changes.
    reachOf: () => undefined,
    diff: (name, request) => views.diff(name, { ...request, secrets: 'ignored' }),
    plan: (file, options) => views.plan(file, { ...options, secrets: 'ignored' }),
    planChange: (name, request) => views.planChange(name, request, 'ignored'),
  };
}

/** A spec can be large, so the work is put off until the answer is encoded, which takes turns. */
function withRedactedSpec<View extends { spec: JobFile }>(view: View): View {
  return {
    ...view,
    get spec() {
      return redactJob(view.spec);
    },
  };
}
