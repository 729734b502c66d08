import { Cluster } from '../cluster/cluster.js';
import { Maintenance } from '../cluster/maintenance.js';
import { Offers } from '../cluster/offers.js';
import { Controls } from '../controls/controls.js';
import { JobTable } from '../jobs/job-table.js';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { Launches } from '../launches/launches.js';
import { Placement } from '../placement/placement.js';
import type { Context } from '../records/context.js';
import type { StoredState } from '../records/stored.js';
import { Doubts } from '../recovery/doubts.js';
import { Reconciliation } from '../recovery/reconciliation.js';
import { Restore } from '../recovery/restore.js';
import { Strays } from '../recovery/strays.js';
import { TaskTable } from '../tasks/task-table.js';
import { Backoffs } from '../workloads/backoffs.js';
import { reconcileInstance } from '../workloads/instances.js';
import { JobReviewer } from '../workloads/job-reviewer.js';
import { judgeEnd } from '../workloads/outcomes.js';
import { Replacements } from '../workloads/replacements.js';
import { ServicePorts } from '../workloads/service-ports.js';

/** One term's owners, in the order in which they depend on each other. The few signals that go back up are wired here. */
export class Owners {
  readonly context: Context;
  readonly controls: Controls;
  readonly cluster: Cluster;
  readonly offers: Offers;
  readonly maintenance: Maintenance;
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
  readonly placement: Placement;
  readonly launches: Launches;
  readonly backoffs: Backoffs;
  readonly replacements: Replacements;
  readonly servicePorts: ServicePorts;
  readonly reviewer: JobReviewer;
  readonly doubts: Doubts;
  readonly strays: Strays;
  readonly restore: Restore;
  readonly reconciliation: Reconciliation;

  constructor(context: Context, stored: StoredState) {
    this.context = context;
    const controls = (this.controls = new Controls(context, stored.scheduler, (affectsKills) =>
      this.#reviewAllJobs(affectsKills),
    ));
    const cluster = (this.cluster = new Cluster(context, stored.hosts));
    const offers = (this.offers = new Offers(context, controls, cluster));
    this.maintenance = new Maintenance(context, cluster);
    const jobs = (this.jobs = new JobTable(context));
    const tasks = (this.tasks = new TaskTable(context, cluster, {
      onCounted: (task, assignment, before, after) => this.placement.work.onCounted(task, assignment, before, after),
      onUnassigned: (assignment) => this.placement.work.onUnassigned(assignment),
      isApart: (job, agent) => this.placement.work.isApart(job, agent),
      onDirty: (instance) => reconcileInstance(this, instance),
    }));
    this.placement = new Placement({ context, controls, cluster, offers, jobs, tasks });
    this.launches = new Launches({
      context,
      controls,
      cluster,
      offers,
      tasks,
      onBuildFailure: (task) => judgeEnd(this, task, true),
    });
    this.backoffs = new Backoffs(context);
    this.replacements = new Replacements(context);
    this.servicePorts = new ServicePorts(jobs, tasks);
    this.reviewer = new JobReviewer(this);
    this.doubts = new Doubts(this);
    this.strays = new Strays(this);
    this.restore = new Restore(this);
    this.reconciliation = new Reconciliation(this);
  }

  readonly onNewVersion = (job: Job, before: Version): void => {
    if (job.policy.replaceUnreachableAfterMs !== before.policy.replaceUnreachableAfterMs) this.doubts.watchAfresh(job);
  };

  #reviewAllJobs(affectsKills: boolean): void {
    for (const job of this.jobs.byName.values()) {
      if (affectsKills) for (const instance of this.tasks.of(job).instances.values()) reconcileInstance(this, instance);
      this.jobs.markDirty(job);
    }
  }
}
