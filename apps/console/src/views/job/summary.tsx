// What stands above a job's tabs: its counts, its rollout, why it waits and what failed last.
import { causeOf, type FailureView, type JobView, type RolloutView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { usePoll } from '../../data/poll.js';
import { href } from '../../data/route.js';
import { memory, number } from '../../ui/format.js';
import { InstanceBar } from '../../ui/instance-bar.js';
import { Badge, Card, Chips, Facts, Lines, Meter, Notice, Time } from '../../ui/parts.js';

export function Summary({ job }: { job: JobView }): VNode {
  const { data: why } = usePoll('explainJob', { name: job.name });
  const { labels = {} } = job.spec;
  return (
    <>
      <div class="cards">
        <Card title="Instances">
          <InstanceBar job={job} hasLegend />
        </Card>
        <Card title={job.kind === 'batch' ? 'Batch job' : 'Service'}>
          <Facts
            of={{
              Version: job.kind === 'batch' ? `${job.version}, in execution ${job.execution}` : job.version,
              [job.finishedAt ? 'Finished' : 'Updated']: <Time at={job.finishedAt ?? job.updatedAt} />,
              Restarts: job.restarts || undefined,
              'Each needs': needsText(job),
              Labels: Object.keys(labels).length > 0 ? <Chips of={labels} /> : undefined,
            }}
          />
        </Card>
        {job.rollout && <Rollout job={job} rollout={job.rollout} />}
      </div>
      {why?.waiting && <Lines title="Why it waits" of={why.reasons} />}
      {job.lastFailure && <LastFailure failure={job.lastFailure} />}
    </>
  );
}

function needsText({ spec: { resources } }: JobView): string {
  const { cpus = 0, mem = 0, gpus = 0 } = resources;
  return [counted(cpus, 'CPU'), ...(mem > 0 ? [memory(mem)] : []), ...(gpus > 0 ? [counted(gpus, 'GPU')] : [])].join(
    ', ',
  );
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
  return (
    <Notice tone="warn">
      <b>Last failure</b>, <Time at={at} /> on {hostname}: {causeOf(failure)}
      {' · '}
      <a href={href(['jobs', job, 'logs'], { task: taskId, stream: 'stderr' })}>Read its stderr</a>
    </Notice>
  );
}
