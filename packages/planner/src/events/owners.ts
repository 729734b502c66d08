import { Cluster } from '../cluster/cluster.js';
import { Maintenance } from '../cluster/maintenance.js';
import { Offers } from '../cluster/offers.js';
import { Rests } from '../cluster/rests.js';
import { Controls } from '../controls/controls.js';
import { JobTable } from '../jobs/job-table.js';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { Launches } from '../launches/launches.js';
import { PortRotations } from '../launches/port-rotations.js';
import { GangPreemptors } from '../placement/gangs/preempting.js';
import { Placement } from '../placement/placement.js';
import { Preemptions } from '../placement/preemption/preemptions.js';
import { Preemptors } from '../placement/preemption/preemptors.js';
import { PoolTree } from '../pools/pool-tree.js';
import type { Context } from '../records/context.js';
import type { StoredState } from '../records/stored.js';
import { Doubts } from '../recovery/doubts.js';
import { Reconciliation } from '../recovery/reconciliation.js';
import { Restore } from '../recovery/restore.js';
import { Strays } from '../recovery/strays.js';
import { SecretTable } from '../secrets/secret-table.js';
import { Probes } from '../tasks/probes.js';
import { TaskTable } from '../tasks/task-table.js';
import type { Task } from '../tasks/task.js';
import { TasksByAgent } from '../tasks/tasks-by-agent.js';
import { VolumeTable } from '../volumes/volume-table.js';
import { Backoffs } from '../workloads/backoffs.js';
import { Daemons } from '../workloads/daemons.js';
import { Dependencies } from '../workloads/dependencies/dependencies.js';
import { reconcileDirty } from '../workloads/instances.js';
import { JobReviewer } from '../workloads/job-reviewer.js';
import { judgeEnd } from '../workloads/endings.js';
import { LaunchTimeouts } from '../workloads/launch-timeouts.js';
import { Replacements } from '../workloads/replacements.js';
import { Schedules } from '../workloads/schedules/schedules.js';
import { ServicePorts } from '../workloads/service-ports.js';
import { Sweeps } from '../workloads/sweeps.js';

/** One term's owners, in the order in which they depend on each other. The few signals that go back up are wired here. */
export class Owners {
  readonly context: Context;
  readonly controls: Controls;
  readonly cluster: Cluster;
  readonly offers: Offers;
  readonly maintenance: Maintenance;
  readonly rests: Rests = new Rests(this);
  readonly pools: PoolTree;
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
  readonly tasksByAgent: TasksByAgent = new TasksByAgent(this);
  readonly probes: Probes;
  readonly secrets: SecretTable;
  readonly volumes: VolumeTable;
  readonly placement: Placement;
  readonly portRotations: PortRotations;
  readonly launches: Launches = new Launches(this);
  readonly backoffs: Backoffs;
  readonly replacements: Replacements;
  readonly preemptions: Preemptions;
  readonly preemptors: Preemptors = new Preemptors(this);
  readonly gangPreemptors: GangPreemptors = new GangPreemptors(this);
  readonly launchTimeouts: LaunchTimeouts = new LaunchTimeouts(this);
  readonly servicePorts: ServicePorts = new ServicePorts(this);
  readonly sweeps: Sweeps = new Sweeps(this);
  readonly dependencies: Dependencies = new Dependencies(this);
  readonly daemons: Daemons = new Daemons(this);
  readonly schedules: Schedules;
  readonly reviewer: JobReviewer = new JobReviewer(this);
  readonly doubts: Doubts;
  readonly strays: Strays;
  readonly restore: Restore;
  readonly reconciliation: Reconciliation = new Reconciliation(this);

  constructor(context: Context, stored: StoredState) {
    this.context = context;
    this.controls = new Controls(context, stored.scheduler, (affectsKills) => this.#reviewAllJobs(affectsKills));
    this.cluster = new Cluster(context, stored.hosts);
    this.offers = new Offers(this);
    this.maintenance = new Maintenance(context, this.cluster);
    this.pools = new PoolTree(context, stored.pools);
    this.jobs = new JobTable(context, this.pools);
    this.tasks = new TaskTable(context, this.cluster, this.pools, this.jobs, () => this.placement.work);
    this.probes = new Probes(context);
    this.secrets = new SecretTable(this, stored.secrets);
    this.volumes = new VolumeTable(this, stored.volumes);
    this.placement = new Placement(this);
    this.portRotations = new PortRotations(context, this.tasks, stored.jobs.length > 0);
    this.backoffs = new Backoffs(context);
    this.replacements = new Replacements(context);
    this.preemptions = new Preemptions(this, stored.preemptions, context.nowMs);
    this.schedules = new Schedules(this, context.nowMs);
    this.doubts = new Doubts(this);
    this.strays = new Strays(this);
    this.restore = new Restore(this);
  }

  onBuildFailure(task: Task): void {
    judgeEnd(this, task, true);
  }

  reconcileDirty(): void {
    reconcileDirty(this);
  }

  onNewVersion(job: Job, before: Version): void {
    this.schedules.noteNewVersion(job, before);
    if (job.policy.replaceUnreachableAfterMs !== before.policy.replaceUnreachableAfterMs) this.doubts.watchAfresh(job);
    if (job.target.record.cause !== 'scale') this.placement.failures.noteNewVersion(job);
  }

  #reviewAllJobs(affectsKills: boolean): void {
    for (const job of this.jobs.byName.values()) {
      if (affectsKills && this.tasks.of(job).instances.size > 0) this.sweeps.start(job);
      this.jobs.markDirty(job);
    }
  }
}
