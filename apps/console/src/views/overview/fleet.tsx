// The switches for all jobs at once, and what is wrong when they are not in their usual place.
import { causeOf, type ApiRequest, type FleetView, type Status } from '@paceline/api';
import { countedDoing } from '@paceline/text';
import type { ComponentChildren, VNode } from 'preact';
import { api } from '../../data/api.js';
import { Action } from '../../ui/action.js';
import { number } from '../../ui/format.js';
import { HostLink, JobLink, Notice, Time } from '../../ui/parts.js';

export function LaunchAction({ isPaused }: { isPaused: boolean }): VNode {
  return isPaused ? (
    <Action label="Resume launches" question="Resume launches?" perform={() => api.call('resumeLaunches')}>
      <p>Pending instances start as soon as there is room.</p>
    </Action>
  ) : (
    <Action label="Pause launches" question="Pause all launches?" perform={() => api.call('pauseLaunches')}>
      <p>Running tasks stay. Nothing new starts, not even to replace a task that fails.</p>
    </Action>
  );
}

export function FleetActions({ status }: { status: Status }): VNode {
  const ask = (wanted: ApiRequest<'requestFleet'>['body']['status']) => () =>
    api.call('requestFleet', { body: { status: wanted } });
  const start = (
    <Action label="Start fleet" question="Start the fleet?" perform={ask('START_REQUESTED')}>
      <p>Services come back, and batch jobs go on from where they were.</p>
    </Action>
  );
  const stop = (
    <Action label="Stop fleet" question="Stop the whole fleet?" isDangerous perform={ask('STOP_REQUESTED')}>
      <p>
        This kills every task of every job, {number(status.liveTasks)} at present. Nothing runs until the fleet is
        started.
      </p>
    </Action>
  );
  return (
    <>
      {status.fleet === 'PROTECTED' && start}
      {status.fleet.startsWith('STOP') ? start : stop}
    </>
  );
}

export function FleetTrouble({ fleet }: { fleet: FleetView }): VNode {
  const { status, protectedBy, handlerFailure } = fleet;
  return (
    <>
      {status !== 'RUNNING' && (
        <Notice tone={status === 'PROTECTED' ? 'bad' : 'warn'}>
          <p>{haltText(fleet)}</p>
          <ul class="lines">
            {protectedBy.map((failure) => (
              <li key={failure.taskId}>
                <JobLink name={failure.job} /> on <HostLink hostname={failure.hostname} />: {causeOf(failure)}
              </li>
            ))}
          </ul>
        </Notice>
      )}
      {handlerFailure && (
        <Notice tone="bad">
          <p>
            <b>The fleet handler is failing.</b> Attempt {number(handlerFailure.attempts)} failed{' '}
            <Time at={handlerFailure.at} />: {handlerFailure.message}
          </p>
          <p>
            The scheduler's log has its output. It is tried again until it succeeds, and at once after a reload of the
            settings.
          </p>
        </Notice>
      )}
    </>
  );
}

function haltText({ status, liveTasks }: FleetView): ComponentChildren {
  const say = (lead: string, rest: string): ComponentChildren => [<b>{lead}</b>, ` ${rest}`];
  if (status === 'PROTECTED') {
    return say(
      'The fleet is protected, and launches nothing but rollbacks.',
      'Running tasks stay. Remove the cause of these failed starts, and then press Start fleet.',
    );
  }
  if (status === 'STOPPED') return say('The fleet is stopped.', 'No job runs until you press Start fleet.');
  if (status.startsWith('START')) return say('The fleet is starting.', 'Nothing is launched until it has started.');
  const left = countedDoing(liveTasks, 'task', 'is', 'are');
  return say('The fleet is stopping.', `${left} left. To bring the jobs back, press Start fleet.`);
}
