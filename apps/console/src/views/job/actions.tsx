// The buttons that act on a whole job.
import { MAX_INSTANCES, type JobView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { href } from '../../data/route.js';
import { Action } from '../../ui/action.js';
import { ForceField, forceOf, GiveUp } from '../../ui/force.js';
import { useRights } from '../../ui/rights.js';
import { VolumesStay } from '../volumes.js';
import { Promote } from './canaries.js';
import { SecretsSwitch } from './changes.js';
import { asSeen, previewOf, RerunField, rerunOf } from './plans.js';
import { Trigger } from './schedule.js';

export function JobActions({ job }: { job: JobView }): VNode {
  const { name, etag, status } = job;
  const mayEdit = useRights().refusal === undefined;
  // Giving up the same tasks twice changes nothing, so it needs no key.
  const unchanged = { name, headers: { 'if-match': `"${etag}"` } };
  if (status === 'deleting')
    return <GiveUp of={name} repeat={(query) => api.call('deleteJob', { ...unchanged, query })} />;
  return (
    <>
      {job.canary?.promotable && <Promote job={job} />}
      {job.kind !== 'daemon' && <Scale job={job} />}
      {job.schedule && <Trigger job={job} />}
      {job.kind !== 'batch' && <Restart job={job} />}
      {job.counts.failed > 0 && <RerunFailed job={job} />}
      {job.rollbackVersion !== undefined && <RollBack job={job} version={job.rollbackVersion} />}
      {mayEdit && (
        <a class="button" href={href(['jobs', name, 'edit'])}>
          Edit
        </a>
      )}
      <StartOrStop job={job} />
      {status === 'stopping' && <GiveUp of={name} repeat={(query) => api.call('stopJob', { ...unchanged, query })} />}
      <Action
        label="Delete"
        question={`Delete ${name}?`}
        isDangerous
        perform={(fields, key) => api.call('deleteJob', { ...asSeen(job, key), query: forceOf(fields) })}
      >
        <p>Its tasks are killed, and the job and its history are forgotten. This cannot be undone.</p>
        {job.schedule && <p>Its children are deleted too.</p>}
        <VolumesStay job={job} />
        <ForceField />
      </Action>
    </>
  );
}

function Scale({ job }: { job: JobView }): VNode {
  const { name, etag } = job;
  const countOf = (fields: FormData): number =>
    fields.get('instances') === '' ? NaN : Number(fields.get('instances'));
  async function preview(fields: FormData, signal: AbortSignal): Promise<VNode> {
    const instances = countOf(fields);
    const isNew =
      Number.isInteger(instances) && instances >= 0 && instances <= MAX_INSTANCES && instances !== job.instances;
    if (!isNew) return <p class="faint">Give another number to see what would start and stop.</p>;
    return previewOf(api.call('planScale', { name, query: { instances }, signal }), etag);
  }
  return (
    <Action
      label="Scale"
      question={`Scale ${name}?`}
      preview={preview}
      perform={(fields, key) => api.call('scaleJob', { ...asSeen(job, key), body: { instances: countOf(fields) } })}
    >
      <label class="field">
        Instances
        <input name="instances" type="number" min={0} max={MAX_INSTANCES} defaultValue={job.instances} required />
      </label>
      <VolumesStay job={job} />
    </Action>
  );
}

/** Of the whole job, or of one instance. */
export function Restart({ job, instance }: { job: JobView; instance?: number }): VNode {
  const what = instance === undefined ? job.name : `instance ${instance} of ${job.name}`;
  const query = { instance };
  return (
    <Action
      label="Restart"
      {...(instance !== undefined && { name: `Restart instance ${instance}` })}
      question={`Restart ${what}?`}
      preview={(_fields, signal) => previewOf(api.call('planRestart', { name: job.name, query, signal }), job.etag)}
      perform={(_fields, key) => api.call('restartJob', { ...asSeen(job, key), query })}
    />
  );
}

export function RollBack({ job, version }: { job: JobView; version: number }): VNode {
  const { name, etag } = job;
  function preview(fields: FormData, signal: AbortSignal): Promise<VNode> {
    const query = { version, rerun: rerunOf(fields), showValues: fields.has('showValues') };
    return previewOf(api.call('planRollback', { name, query, signal }), etag);
  }
  return (
    <Action
      label={`Roll back to ${version}`}
      confirmLabel="Roll back"
      question={`Roll ${name} back to version ${version}?`}
      isWide
      preview={preview}
      perform={(fields, key) =>
        api.call('rollBackJob', { ...asSeen(job, key), body: { version }, query: { rerun: rerunOf(fields) } })
      }
    >
      {job.kind === 'batch' && !job.schedule && <RerunField />}
      <SecretsSwitch />
    </Action>
  );
}

function RerunFailed({ job }: { job: JobView }): VNode {
  const { name, status, counts } = job;
  return (
    <Action
      label="Rerun failed"
      question={`Run the failed instances of ${name} again?`}
      perform={(_fields, key) => api.call('startJob', { ...asSeen(job, key), query: { failed: true } })}
    >
      <p>
        This runs {counted(counts.failed, 'failed instance')} again with all retries, in the same execution. What has
        succeeded does not run again, and no task is killed.
      </p>
      {status.startsWith('stop') && <p>It also starts the job, so its other unfinished instances run too.</p>}
    </Action>
  );
}

function StartOrStop({ job }: { job: JobView }): VNode {
  const { name, status } = job;
  const start = (_fields: FormData, key: string): Promise<unknown> => api.call('startJob', asSeen(job, key));
  if (status === 'succeeded' || status === 'failed') {
    return (
      <Action label="Run again" question={`Run ${name} again?`} perform={start}>
        <p>Every instance runs again, as a new execution.</p>
      </Action>
    );
  }
  return status === 'stopped' || status === 'stopping' ? (
    <Action label="Start" question={`Start ${name}?`} perform={start}>
      <p>{job.schedule ? 'It fires again, without catching up.' : 'Its instances start as soon as there is room.'}</p>
    </Action>
  ) : (
    <Action
      label="Stop"
      question={`Stop ${name}?`}
      isDangerous
      perform={(fields, key) => api.call('stopJob', { ...asSeen(job, key), query: forceOf(fields) })}
    >
      <p>
        {job.schedule ? 'It stops firing, and its children run on.' : 'Its tasks are killed.'} The job is kept, and can
        be started again.
      </p>
      <VolumesStay job={job} />
      <ForceField />
    </Action>
  );
}
