// Each action names the job's etag, so that it is refused if somebody else changed the job first.
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { jobPath, request, withQuery, type JobView, type Query } from '../../data/api.js';
import { Action } from '../../ui/action.js';
import { ForceField, forceOf, GiveUp } from '../../ui/force.js';

const MAX_INSTANCES = 1_000_000;

function post({ name, etag }: JobView, action: string, body?: object): Promise<unknown> {
  return request('POST', jobPath(name, `/${action}`), { etag, body });
}

export function JobActions({ job }: { job: JobView }): VNode {
  const { name, etag, status } = job;
  const remove = (query: Query): Promise<unknown> => request('DELETE', withQuery(jobPath(name), query), { etag });
  if (status === 'deleting') return <GiveUp of={name} repeat={remove} />;
  return (
    <>
      <Action
        label="Scale"
        question={`Scale ${name}?`}
        perform={(fields) => post(job, 'scale', { instances: Number(fields.get('instances')) })}
      >
        <p>It has {counted(job.instances, 'instance')} now. Those that stay are not restarted.</p>
        <label class="field">
          Instances
          <input name="instances" type="number" min={0} max={MAX_INSTANCES} defaultValue={job.instances} required />
        </label>
      </Action>
      {job.kind === 'service' && (
        <Action label="Restart" question={`Restart ${name}?`} perform={() => post(job, 'restart')}>
          <p>Every instance gets a fresh task, within the job's update limits.</p>
        </Action>
      )}
      {job.version > 1 && <RollBack job={job} />}
      <StartOrStop job={job} />
      {status === 'stopping' && <GiveUp of={name} repeat={(query) => post(job, withQuery('stop', query))} />}
      <Action label="Delete" question={`Delete ${name}?`} isDangerous perform={(fields) => remove(forceOf(fields))}>
        <p>Its tasks are killed, and the job and its history are forgotten. This cannot be undone.</p>
        <ForceField />
      </Action>
    </>
  );
}

export function RollBack({ job, version }: { job: JobView; version?: number }): VNode {
  return (
    <Action
      label="Roll back"
      question={`Roll ${job.name} back${version === undefined ? '' : ` to version ${version}`}?`}
      perform={(fields) =>
        post(job, withQuery('rollback', { rerun: (fields.get('rerun') as string | null) ?? undefined }), { version })
      }
    >
      <p>
        {version === undefined ? 'The last spec that differs in more than its instance count' : 'That spec'} becomes a
        new version, and rolls out like any update. The number of instances stays.
      </p>
      {job.kind === 'batch' && (
        <label class="field">
          Run again
          <select name="rerun">
            <option value="">Nothing, if the task stays the same</option>
            <option value="unfinished">What has not succeeded</option>
            <option value="all">Every instance</option>
          </select>
        </label>
      )}
    </Action>
  );
}

function StartOrStop({ job }: { job: JobView }): VNode {
  const { name, status } = job;
  if (status === 'succeeded' || status === 'failed') {
    return (
      <Action label="Run again" question={`Run ${name} again?`} perform={() => post(job, 'start')}>
        <p>Every instance runs again, as a new execution.</p>
      </Action>
    );
  }
  return status === 'stopped' || status === 'stopping' ? (
    <Action label="Start" question={`Start ${name}?`} perform={() => post(job, 'start')}>
      <p>Its instances start as soon as there is room.</p>
    </Action>
  ) : (
    <Action
      label="Stop"
      question={`Stop ${name}?`}
      isDangerous
      perform={(fields) => post(job, withQuery('stop', forceOf(fields)))}
    >
      <p>Its tasks are killed. The job is kept, and can be started again.</p>
      <ForceField />
    </Action>
  );
}
