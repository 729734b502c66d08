import { ago, ApiError, isRolloutPutOff, type Client, type JobView, type Status } from '@paceline/api';
import { counted } from '@paceline/text';
import type { Command } from 'commander';
import { show } from '../../common/output.js';
import { awaitedText } from '../awaiting-text.js';
import { canaryText } from '../canary-text.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { volumesOf } from '../client/volumes.js';
import { amount, fields, section, withExamples } from '../format.js';
import { failureText, progressText, rolloutText } from '../job-text.js';
import { firingLines, scheduleFields } from '../schedule-text.js';
import { volumeStatesText } from '../volume-text.js';

export function addStatusCommand(program: Command): void {
  const status = clientCommand(program, 'status [job]', 'show a job and why it waits, or else the scheduler');
  withExamples(status, 'status', 'status web').action((name: string | undefined, options: ClientOptions) =>
    name === undefined ? showScheduler(options) : showJob(name, options),
  );
}

async function showJob(name: string, options: ClientOptions): Promise<void> {
  const client = connect(options);
  const [job, why] = await Promise.all([client.call('getJob', { name }), client.call('explainJob', { name })]);
  const volumes = await volumesOf(client, job);
  const { rollout, startup, lastFailure, finishedAt } = job;
  const servicePorts = Object.entries(job.servicePorts).map(([port, number]) => `${port} ${number}`);
  show(options, { ...job, why, volumes }, () => [
    ...fields({
      Name: job.name,
      Kind: job.kind,
      Pool: job.pool,
      Status: job.status,
      Condition: job.condition,
      'Waits for': awaitedText(job),
      Instances: progressText(job),
      ...scheduleFields(job),
      Gang: job.gang && `${job.gang.state}${job.gang.attempt > 0 ? `, attempt ${job.gang.attempt}` : ''}`,
      Restarts: job.restarts || undefined,
      'Standing in': job.standIns || undefined,
      'Service ports': servicePorts.join(', ') || undefined,
      Volumes: volumeStatesText(volumes),
      Version: job.version,
      Secrets: olderSecretsText(job),
      Execution: job.kind === 'batch' && !job.schedule ? job.execution : undefined,
      Etag: job.etag,
      Updated: ago(job.updatedAt),
      Finished: finishedAt && ago(finishedAt),
      Rollout: rollout && !isRolloutPutOff(job) ? rolloutText(rollout) : undefined,
      Canaries: canaryText(job),
      Startup: startup?.reason && `failed: ${startup.reason}`,
      'Last failure': lastFailure && `${failureText(lastFailure)} (${ago(lastFailure.at)})`,
    }),
    ...firingLines(job),
    ...section('Why it waits', why.waiting ? why.reasons : []),
  ]);
}

function olderSecretsText({ name, kind, tasksWithOlderSecrets: count }: JobView): string | undefined {
  const remedy = kind !== 'batch' ? `; "paceline restart ${name}" gives the latest` : '';
  return count === 0 ? undefined : `${counted(count, 'task')} with an older value${remedy}`;
}

async function showScheduler(options: ClientOptions): Promise<void> {
  const client = connect(options);
  const ofLeader = await client.call('getStatus');
  const standby = await client.standby();
  const status = { ...ofLeader, ...(standby && (await standbyFields(standby))) };
  show(options, status, () =>
    fields({
      Version: status.version,
      Role: status.role,
      Leader: status.leaderUrl,
      Store: status.store,
      Problem: status.problem,
      ...(ofLeader.role === 'leader' ? clusterFields(ofLeader) : {}),
    }),
  );
}

/** What is true of the scheduler that was asked, in place of the leader's. It may have exited since it redirected. */
async function standbyFields(standby: Client): Promise<{ role: string; version?: string; store?: string }> {
  try {
    const own = (await standby.call('listSchedulers')).schedulers.find(({ isSelf }) => isSelf);
    if (own) return { role: own.role, version: own.version, store: own.store };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
  return { role: 'standby' };
}

/** Such as "13 (5 crash-looping, 1 waiting)". Parts that are 0 are left out. */
function withParts(whole: string, parts: Readonly<Record<string, number>>): string {
  const present = Object.entries(parts).flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []));
  return present.length === 0 ? whole : `${whole} (${present.join(', ')})`;
}

function clusterFields(status: Status): Record<string, string | number | undefined> {
  const use = (name: keyof Status['used']): string =>
    `${amount(status.used[name])} of ${amount(status.capacity[name])}`;
  const pending = withParts(`${status.pendingInstances} pending`, { 'backing off': status.backingOffInstances });
  return {
    Master: `${status.masterUrl ?? 'unknown'} (${status.subscribed ? 'subscribed' : 'not subscribed'})`,
    Framework: status.frameworkId,
    Fleet: status.fleet,
    Launches: status.launchesPaused ? 'paused; "paceline resume" lets them go on' : undefined,
    Recovery: status.needsConfirmation ? 'waits for you; see "paceline recovery status"' : undefined,
    Jobs: withParts(String(status.jobs), { ...status.conditions, well: 0 }),
    Agents: status.agents,
    Tasks: `${status.liveTasks} live, ${pending}, ${status.tasksInDoubt} in doubt`,
    CPUs: use('cpus'),
    Memory: `${use('mem')} MiB`,
    GPUs: status.capacity.gpus > 0 ? use('gpus') : undefined,
  };
}
