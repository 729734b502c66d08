import { causeOf, type ApiRequest, type FleetView, type Status } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { api } from '../data/api.js';
import { usePages } from '../data/pages.js';
import { usePoll } from '../data/poll.js';
import type { Sample } from '../data/samples.js';
import { Action } from '../ui/action.js';
import { memory, number, percent } from '../ui/format.js';
import { Badge, Card, Facts, Heading, Lines, Meter, Time } from '../ui/parts.js';
import { Plot, type Series } from '../ui/plot.js';
import { JobTable } from './jobs.js';

const JOBS_SHOWN = 8;

function utilisation(name: string, resource: keyof Status['used'], tone: Series['tone']): Series {
  return { name, tone, valueOf: ({ status }) => percent(status.used[resource], status.capacity[resource]) };
}

export function Overview({ status, samples }: { status: Status; samples: readonly Sample[] }): VNode {
  const { data: fleet } = usePoll('getFleet', {});
  const jobs = usePages('listJobs', {}, JOBS_SHOWN);
  const { used, capacity } = status;
  const hasGpus = capacity.gpus > 0;
  return (
    <>
      <Heading title="Overview">
        <LaunchAction isPaused={status.launchesPaused} />
        <FleetActions status={status} />
      </Heading>
      <div class="cards">
        <Card title="Fleet" beside={<Badge state={status.fleet} />}>
          <Facts
            look="figures"
            of={{ Jobs: number(status.jobs), Tasks: number(status.liveTasks), Agents: number(status.agents) }}
          />
          <Facts
            of={{
              'Last change': fleet && <Time at={fleet.lastStatusUpdatedTime} />,
              'In doubt': status.tasksInDoubt > 0 ? counted(status.tasksInDoubt, 'task') : undefined,
            }}
          />
        </Card>
        <Card title="Scheduler" beside={<Badge state={status.subscribed ? 'subscribed' : 'not subscribed'} />}>
          <Facts
            of={{
              Leader: status.leaderUrl ?? location.origin,
              Master: status.masterUrl ?? 'not found yet',
              Framework: status.frameworkId && <code>{status.frameworkId}</code>,
              Version: status.version,
            }}
          />
        </Card>
        <Card title="Resources in use">
          <Facts
            of={{
              CPUs: <Meter used={used.cpus} capacity={capacity.cpus} format={number} />,
              Memory: <Meter used={used.mem} capacity={capacity.mem} format={memory} />,
              GPUs: hasGpus ? <Meter used={used.gpus} capacity={capacity.gpus} format={number} /> : undefined,
            }}
          />
        </Card>
      </div>
      {fleet && <FleetTrouble fleet={fleet} />}
      <div class="cards">
        <Plot
          title="Launches"
          // The first sample has none before it to take a rate from.
          samples={samples.slice(1)}
          series={[{ name: 'a second', tone: 'busy', valueOf: (sample) => sample.launchesPerSecond }]}
        />
        <Plot
          title="Pending work"
          samples={samples}
          series={[{ name: 'instances', tone: 'warn', valueOf: (sample) => sample.status.pendingInstances }]}
        />
        <Plot
          title="Utilisation"
          samples={samples}
          isPercent
          series={[
            utilisation('CPU', 'cpus', 'busy'),
            utilisation('memory', 'mem', 'good'),
            ...(hasGpus ? [utilisation('GPU', 'gpus', 'warn')] : []),
          ]}
        />
      </div>
      <JobTable pages={jobs} />
    </>
  );
}

function LaunchAction({ isPaused }: { isPaused: boolean }): VNode {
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

function FleetActions({ status }: { status: Status }): VNode {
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

function FleetTrouble({ fleet: { protectedBy, unreachableTasks } }: { fleet: FleetView }): VNode {
  const failures = protectedBy.map((task) => [<code>{task.taskId}</code>, ` on ${task.hostname}: ${causeOf(task)}`]);
  const unreachable = unreachableTasks.map((task) => [<code>{task.taskId}</code>, ` on ${task.hostname}`]);
  return (
    <>
      <Lines title="Failed starts that tripped the protection" of={failures} />
      <Lines title="Unreachable tasks" of={unreachable} />
    </>
  );
}
