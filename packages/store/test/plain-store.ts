// The contract, written the plain way: one map entry for each record and task, and writes applied in order.

export class PlainStore {
  scheduler;
  jobs = new Map();
  versions = new Map();
  progress = new Map();
  backoffs = new Map();
  hosts = new Map();
  tasks = new Map();

  commit(writes) {
    for (const write of writes) this.#apply(write);
  }

  #apply({ type, record, ...write }) {
    if (type === 'scheduler') this.scheduler = record;
    if (type === 'job') this.jobs.set(record.id, record);
    if (type === 'version') this.versions.set(`${record.jobId} ${record.version}`, record);
    if (type === 'progress') this.progress.set(`${record.jobId} ${record.page}`, record);
    if (type === 'backoff') this.backoffs.set(`${record.jobId} ${record.instance}`, record);
    if (type === 'remove-backoff') this.backoffs.delete(`${write.jobId} ${write.instance}`);
    if (type === 'host') this.hosts.set(record.hostname, record);
    if (type === 'remove-version') this.versions.delete(`${write.jobId} ${write.version}`);
    if (type === 'remove-host') this.hosts.delete(write.hostname);
    if (type === 'remove-job') this.#removeJob(write.jobId);
    if (type === 'launches')
      for (const task of write.tasks) this.tasks.set(task.run, { ...task, status: write.status });
    if (type !== 'statuses') return;
    for (const run of write.runs) {
      const task = this.tasks.get(run);
      if (task?.status.ended === false) this.tasks.set(run, { ...task, status: write.status });
    }
  }

  #removeJob(jobId) {
    this.jobs.delete(jobId);
    for (const records of [this.versions, this.progress, this.backoffs, this.tasks]) {
      for (const [key, record] of records) {
        if (record.jobId === jobId && record.status?.ended !== false) records.delete(key);
      }
    }
  }

  load() {
    return {
      scheduler: this.scheduler,
      jobs: [...this.jobs.values()].sort((a, b) => a.id - b.id),
      versions: [...this.versions.values()].sort((a, b) => a.jobId - b.jobId || a.version - b.version),
      progress: [...this.progress.values()].sort((a, b) => a.jobId - b.jobId || a.page - b.page),
      backoffs: [...this.backoffs.values()].sort((a, b) => a.jobId - b.jobId || a.instance - b.instance),
      hosts: [...this.hosts.keys()].sort().map((hostname) => this.hosts.get(hostname)),
      tasks: [...this.tasks.values()].filter((task) => !task.status.ended).sort((a, b) => a.run - b.run),
    };
  }

  listTasks({ jobId, instance, states, ended, beforeRun = Infinity, limit }) {
    return [...this.tasks.values()]
      .filter((task) => task.jobId === jobId && task.run < beforeRun)
      .filter((task) => instance === undefined || task.instance === instance)
      .filter(({ status }) => (states?.includes(status.state) ?? true) && status.ended === (ended ?? status.ended))
      .sort((a, b) => b.run - a.run)
      .slice(0, limit);
  }
}
