import { ago, type Status } from '@paceline/api';
import type { Command } from 'commander';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { amount, fields, section, withExamples } from '../format.js';
import { failureText, progressText, rolloutText } from '../job-text.js';

export function addStatusCommand(program: Command): void {
  const status = clientCommand(program, 'status [job]', 'show a job and why it waits, or else the scheduler');
  withExamples(status, 'status', 'status web').action((name: string | undefined, options: ClientOptions) =>
    name === undefined ? showScheduler(options) : showJob(name, options),
  );
}

async function showJob(name: string, options: ClientOptions): Promise<void> {
  const client = connect(options);
  const [job, why] = await Promise.all([client.call('getJob', { name }), client.call('explainJob', { name })]);
  const { rollout, startup, lastFailure, finishedAt } = job;
  const servicePorts = Object.entries(job.servicePorts).map(([port, number]) => `${port} ${number}`);
  show(options, { ...job, why }, () => [
    ...fields({
      Name: job.name,
      Kind: job.kind,
      Status: job.status,
      Instances: progressText(job),
      'Standing in': job.standIns || undefined,
      'Service ports': servicePorts.join(', ') || undefined,
      Version: job.version,
      Execution: job.kind === 'batch' ? job.execution : undefined,
      Etag: job.etag,
      Updated: ago(job.updatedAt),
      Finished: finishedAt && ago(finishedAt),
      Rollout: rollout && rolloutText(rollout),
      Startup: startup?.reason && `failed: ${startup.reason}`,
      'Last failure': lastFailure && `${failureText(lastFailure)} (${ago(lastFailure.at)})`,
    }),
    ...section('Why it waits', why.waiting ? why.reasons : []),
  ]);
}

async function showScheduler(options: ClientOptions): Promise<void> {
  const status = await connect(options).call('getStatus');
  show(options, status, () =>
    fields({
      Version: status.version,
      Role: status.role,
      Leader: status.leaderUrl,
      Problem: status.problem,
      // Only the leader knows the rest.
      ...(status.role === 'leader' ? clusterFields(status) : {}),
    }),
  );
}

function clusterFields(status: Status): Record<string, string | number | undefined> {
  const use = (name: keyof Status['used']): string =>
    `${amount(status.used[name])} of ${amount(status.capacity[name])}`;
  return {
    Master: `${status.masterUrl ?? 'unknown'} (${status.subscribed ? 'subscribed' : 'not subscribed'})`,
    Framework: status.frameworkId,
    Fleet: status.fleet,
    Launches: status.launchesPaused ? 'paused; "paceline resume" lets them go on' : undefined,
    Recovery: status.needsConfirmation ? 'waits for you; see "paceline recovery status"' : undefined,
    Jobs: status.jobs,
    Agents: status.agents,
    Tasks: `${status.liveTasks} live, ${status.pendingInstances} pending, ${status.tasksInDoubt} in doubt`,
    CPUs: use('cpus'),
    Memory: `${use('mem')} MiB`,
    GPUs: status.capacity.gpus > 0 ? use('gpus') : undefined,
  };
}
