import type { Status } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import { usePoll } from '../../data/poll.js';
import type { Sample } from '../../data/samples.js';
import { memory, number, percent } from '../../ui/format.js';
import { NoAnswer } from '../../ui/loaded.js';
import { Badge, Card, Facts, Heading, Meter, Section, Time } from '../../ui/parts.js';
import { Plot, type Series } from '../../ui/plot.js';
import { JobTable } from '../jobs.js';
import { SchedulerTrouble } from '../schedulers.js';
import { AgentTrouble } from './agent-trouble.js';
import { FleetActions, FleetTrouble, LaunchAction } from './fleet.js';
import { JobTrouble } from './job-trouble.js';

const JOBS_SHOWN = 8;

interface OverviewProps {
  readonly status: Status;
  readonly samples: readonly Sample[];
  readonly isStale: boolean;
}

/** Trouble comes first, with what concerns every job at the top. */
export function Overview(props: OverviewProps): VNode {
  const { status } = props;
  const fleet = usePoll('getFleet', {});
  const hasTrouble = status.conditions.well < status.jobs;
  const jobs = usePages('listJobs', { query: { condition: hasTrouble ? ['well'] : undefined } }, JOBS_SHOWN);
  return (
    <>
      <Heading title="Overview">
        <LaunchAction isPaused={status.launchesPaused} />
        <FleetActions status={status} />
      </Heading>
      {fleet.data ? <FleetTrouble fleet={fleet.data} /> : fleet.error && <NoAnswer of={fleet} />}
      <SchedulerTrouble />
      {hasTrouble && <JobTrouble conditions={status.conditions} />}
      <AgentTrouble />
      <Totals status={status} changedAt={fleet.data?.lastStatusUpdatedTime} />
      <Plots {...props} />
      <Section title={hasTrouble ? 'Jobs that are well' : 'Jobs'}>
        <JobTable pages={jobs} whenFiltered={status.jobs > 0 ? 'No job is well.' : undefined} />
      </Section>
    </>
  );
}

function Totals({ status, changedAt }: { status: Status; changedAt: string | undefined }): VNode {
  const { used, capacity } = status;
  const agents = status.agents > 0 || status.subscribed ? number(status.agents) : 'unknown';
  return (
    <div class="cards">
      <Card title="Fleet" beside={<Badge state={status.fleet} />}>
        <Facts look="figures" of={{ Jobs: number(status.jobs), Tasks: number(status.liveTasks), Agents: agents }} />
        <Facts
          of={{
            'Last change': changedAt && <Time at={changedAt} />,
            'In doubt': status.tasksInDoubt > 0 ? counted(status.tasksInDoubt, 'task') : undefined,
            'Room kept': status.earmarks > 0 ? `for ${counted(status.earmarks, 'waiting instance')}` : undefined,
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
            GPUs:
              capacity.gpus + used.gpus > 0 ? (
                <Meter used={used.gpus} capacity={capacity.gpus} format={number} />
              ) : undefined,
          }}
        />
      </Card>
    </div>
  );
}

function utilisation(name: string, resource: keyof Status['used'], tone: Series['tone']): Series {
  const valueOf = ({ status: { used, capacity } }: Sample): number | undefined =>
    capacity[resource] > 0 ? percent(used[resource], capacity[resource]) : undefined;
  return { name, tone, valueOf };
}

function Plots({ status, ...shared }: OverviewProps): VNode {
  return (
    <div class="cards">
      <Plot
        title="Launches"
        {...shared}
        series={[{ name: 'a second', tone: 'busy', valueOf: (sample) => sample.launchesPerSecond }]}
      />
      <Plot
        title="Pending work"
        {...shared}
        series={[{ name: 'instances', tone: 'warn', valueOf: (sample) => sample.status.pendingInstances }]}
      />
      <Plot
        title="Utilisation"
        {...shared}
        isPercent
        series={[
          utilisation('CPU', 'cpus', 'busy'),
          utilisation('memory', 'mem', 'good'),
          ...(status.capacity.gpus > 0 ? [utilisation('GPU', 'gpus', 'warn')] : []),
        ]}
      />
    </div>
  );
}
