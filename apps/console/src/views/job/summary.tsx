// How a job is doing: its counts, its rollout, why it waits and what failed last.
import { causeOf, isRolloutPutOff, type FailureView, type JobView, type RolloutView } from '@paceline/api';
import { counted, countedDoing } from '@paceline/text';
import type { VNode } from 'preact';
import { COSTLY, usePoll } from '../../data/poll.js';
import { href } from '../../data/route.js';
import { memory, number } from '../../ui/format.js';
import { InstanceBar } from '../../ui/instance-bar.js';
import { Badge, Card, Chips, Facts, HostLink, JobLink, Lines, Meter, Notice, PoolLink, Time } from '../../ui/parts.js';
import { useRights } from '../../ui/rights.js';
import { Canaries } from './canaries.js';
import { Gang } from './gang.js';
import { Parents } from './parents.js';
import { ScheduleCard } from './schedule.js';

export function Summary({ job }: { job: JobView }): VNode {
  const { data: why } = usePoll('explainJob', { name: job.name }, COSTLY);
  const { rollout, startup, standIns, counts, tasksWithOlderSecrets } = job;
  return (
    <>
      <div class="cards">
        {job.schedule ? (
          <ScheduleCard job={job} schedule={job.schedule} />
        ) : (
          <Card title="Instances">
            <InstanceBar job={job} hasLegend />
            {standIns > 0 && (
              <p class="faint">
                {countedDoing(standIns, 'stand-in', 'was scaled away, and serves', 'were scaled away, and serve')} until
                the instances that stay are available.
              </p>
            )}
          </Card>
        )}
        <About job={job} />
        {job.awaiting && <Parents awaiting={job.awaiting} />}
        {rollout && !isRolloutPutOff(job) && <Rollout job={job} rollout={rollout} />}
        <Canaries job={job} />
      </div>
      {startup?.state === 'failed' && (
        <Notice tone="bad">
          <b>The startup failed</b>: {startup.reason}
        </Notice>
      )}
      {counts.failed > 0 && (
        <Notice tone="bad">
          {countedDoing(counts.failed, 'instance', 'has', 'have')} failed for good.{' '}
          <a href={href(['jobs', job.name, 'failures'])}>See which, and why.</a>
        </Notice>
      )}
      <Gang job={job} />
      {tasksWithOlderSecrets > 0 && (
        <Notice tone="warn">
          {countedDoing(tasksWithOlderSecrets, 'task', 'has', 'have')} an older value of a secret. A restart brings the
          latest.
        </Notice>
      )}
      {why?.waiting && <Lines title="Why it waits" of={why.reasons} />}
      {job.lastFailure && <LastFailure failure={job.lastFailure} />}
    </>
  );
}

function About({ job }: { job: JobView }): VNode {
  const { labels = {}, description, sidecars = [] } = job.spec;
  const secrets = [job.spec, ...sidecars].flatMap((member) => member.secrets ?? []);
  const stored = [...new Set(secrets.flatMap(({ name }) => name ?? []))];
  const ports = Object.entries(job.servicePorts).map(([name, port]) => [name, String(port)] as const);
  return (
    <Card title={{ batch: 'Batch job', service: 'Service', daemon: 'Daemon' }[job.kind]}>
      {description && <p class="remark">{description}</p>}
      <Facts
        of={{
          Pool: <PoolLink name={job.pool} />,
          Parent: job.parent && <JobLink name={job.parent} />,
          Version:
            job.kind === 'batch' && !job.schedule ? `${job.version}, in execution ${job.execution}` : job.version,
          [job.finishedAt ? 'Finished' : 'Updated']: <Time at={job.finishedAt ?? job.updatedAt} />,
          Restarts: job.restarts > 0 ? number(job.restarts) : undefined,
          'Each needs': needsText(job),
          'Service ports': ports.length > 0 ? <Chips of={Object.fromEntries(ports)} /> : undefined,
          Secrets:
            stored.length > 0 ? <a href={href(['secrets'], { pool: job.pool })}>{stored.join(', ')}</a> : undefined,
          Labels: Object.keys(labels).length > 0 ? <Chips of={labels} /> : undefined,
        }}
      />
    </Card>
  );
}

function needsText({ spec: { resources, sidecars = [] } }: JobView): string {
  const { cpus = 0, mem = 0, gpus = 0 } = resources;
  const parts = [
    counted(cpus, 'CPU'),
    mem > 0 && memory(mem),
    gpus > 0 && counted(gpus, 'GPU'),
    sidecars.length > 0 && `plus ${counted(sidecars.length, 'sidecar')}`,
  ];
  return parts.filter(Boolean).join(', ');
}

function Rollout({ job, rollout }: { job: JobView; rollout: RolloutView }): VNode {
  const replaced = Math.max(0, job.instances - rollout.outdated);
  return (
    <Card title="Rollout" beside={<Badge state={rollout.state} />}>
      <Meter used={replaced} capacity={job.instances} format={number} what="up to date" />
      <Facts
        of={{
          [rollout.kind === 'update' ? 'Update' : 'Rollback']: (
            <>
              began <Time at={rollout.startedAt} />
            </>
          ),
          Failures: rollout.failures > 0 ? number(rollout.failures) : undefined,
          Reason: rollout.reason,
        }}
      />
    </Card>
  );
}

function LastFailure({ failure }: { failure: FailureView }): VNode {
  const { job, taskId, hostname, at } = failure;
  const { mayReadLogs } = useRights();
  return (
    <Notice tone="warn">
      <b>Last failure</b>, <Time at={at} /> on <HostLink hostname={hostname} />: {causeOf(failure)}
      {mayReadLogs && (
        <>
          {' · '}
          <a href={href(['jobs', job, 'logs'], { task: taskId, stream: 'stderr' })}>Read its stderr</a>
        </>
      )}
    </Notice>
  );
}
