// Each action names the job's etag, so that it is refused if somebody else changed the job first.
import { MAX_INSTANCES, type ApiRequest, type JobView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { Action } from '../../ui/action.js';
import { ForceField, forceOf, GiveUp, type Force } from '../../ui/force.js';

const RERUNS = ['all', 'unfinished'] as const;

function asSeen({ name, etag }: JobView): ApiRequest<'startJob'> {
  return { name, headers: { 'if-match': `"${etag}"` } };
}

function stop(job: JobView, query: Force): Promise<unknown> {
  return api.call('stopJob', { ...asSeen(job), query });
}

export function JobActions({ job }: { job: JobView }): VNode {
  const { name, status } = job;
  const remove = (query: Force): Promise<unknown> => api.call('deleteJob', { ...asSeen(job), query });
  if (status === 'deleting') return <GiveUp of={name} repeat={remove} />;
  return (
    <>
      <Action
        label="Scale"
        question={`Scale ${name}?`}
        perform={(fields) =>
          api.call('scaleJob', { ...asSeen(job), body: { instances: Number(fields.get('instances')) } })
        }
      >
        <p>It has {counted(job.instances, 'instance')} now. Those that stay are not restarted.</p>
        <label class="field">
          Instances
          <input name="instances" type="number" min={0} max={MAX_INSTANCES} defaultValue={job.instances} required />
        </label>
      </Action>
      {job.kind === 'service' && (
        <Action label="Restart" question={`Restart ${name}?`} perform={() => api.call('restartJob', asSeen(job))}>
          <p>Every instance gets a fresh task, within the job's update limits.</p>
        </Action>
      )}
      {job.rollbackVersion !== undefined && <RollBack job={job} />}
      <StartOrStop job={job} />
      {status === 'stopping' && <GiveUp of={name} repeat={(query) => stop(job, query)} />}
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
        api.call('rollBackJob', {
          ...asSeen(job),
          body: { version },
          query: { rerun: RERUNS.find((rerun) => rerun === fields.get('rerun')) },
        })
      }
    >
      <p>
        The spec of version {version ?? job.rollbackVersion} becomes a new version, and rolls out like any update. The
        number of instances stays, unless it came with an update that has not finished.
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
      <Action label="Run again" question={`Run ${name} again?`} perform={() => api.call('startJob', asSeen(job))}>
        <p>Every instance runs again, as a new execution.</p>
      </Action>
    );
  }
  return status === 'stopped' || status === 'stopping' ? (
    <Action label="Start" question={`Start ${name}?`} perform={() => api.call('startJob', asSeen(job))}>
      <p>Its instances start as soon as there is room.</p>
    </Action>
  ) : (
    <Action label="Stop" question={`Stop ${name}?`} isDangerous perform={(fields) => stop(job, forceOf(fields))}>
      <p>Its tasks are killed. The job is kept, and can be started again.</p>
      <ForceField />
    </Action>
  );
}
