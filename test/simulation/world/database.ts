import type * as planner from '@paceline/planner';

const asStored = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

/** What a store holds, in memory. */
export class Database {
  scheduler: planner.SchedulerRecord | undefined;
  jobs = new Map<number, planner.JobRecord>();
  versions = new Map<string, planner.VersionRecord>();
  progress = new Map<string, planner.ProgressRecord>();
  backoffs = new Map<string, planner.BackoffRecord>();
  hosts = new Map<string, planner.HostRecord>();
  tasks = new Map<number, planner.TaskRecord>();

  copy() {
    return Object.assign(new Database(), structuredClone({ ...this }));
  }

  load(): planner.StoredState {
    return asStored({
      scheduler: this.scheduler,
      jobs: [...this.jobs.values()],
      versions: [...this.versions.values()],
      progress: [...this.progress.values()],
      backoffs: [...this.backoffs.values()],
      hosts: [...this.hosts.values()],
      tasks: [...this.tasks.values()].filter(({ status }) => !status.ended).sort((a, b) => a.run - b.run),
    });
  }

  apply(write: planner.Write) {
    switch (write.type) {
      case 'scheduler':
        return void (this.scheduler = write.record);
      case 'job':
        return void this.jobs.set(write.record.id, write.record);
      case 'version':
        return void this.versions.set(`${write.record.jobId}/${write.record.version}`, write.record);
      case 'progress':
        return void this.progress.set(`${write.record.jobId}/${write.record.page}`, write.record);
      case 'backoff':
        return void this.backoffs.set(`${write.record.jobId}/${write.record.instance}`, write.record);
      case 'remove-backoff':
        return void this.backoffs.delete(`${write.jobId}/${write.instance}`);
      case 'host':
        return void this.hosts.set(write.record.hostname, write.record);
      case 'launches':
        return write.tasks.forEach((task) => this.#addTask(task, write.status));
      case 'statuses':
        return write.runs.forEach((run) => this.#setStatus(run, write.status));
      case 'remove-version':
        return void this.versions.delete(`${write.jobId}/${write.version}`);
      case 'remove-host':
        return void this.hosts.delete(write.hostname);
      case 'remove-job':
        return this.#removeJob(write.jobId);
    }
  }

  #addTask(task: planner.TaskLaunch, status: planner.TaskStatus) {
    const { run, jobId, job, instance, version, execution, agentId, hostname, ports, launchedAtMs } = task;
    if (this.tasks.has(run)) return;
    this.tasks.set(run, {
      run,
      jobId,
      job,
      instance,
      version,
      execution,
      agentId,
      hostname,
      ports,
      launchedAtMs,
      status,
    });
  }

  #setStatus(run: number, status: planner.TaskStatus) {
    const task = this.tasks.get(run);
    if (task) this.tasks.set(run, { ...task, status });
  }

  #removeJob(jobId: number) {
    this.jobs.delete(jobId);
    for (const rows of [this.versions, this.progress, this.backoffs]) {
      for (const [key, row] of rows) if (row.jobId === jobId) rows.delete(key);
    }
    for (const [run, task] of this.tasks) if (task.jobId === jobId && task.status.ended) this.tasks.delete(run);
  }
}
