// A pool's page.
import { pendingText, teamBoundsOf, type PoolView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import { COSTLY, usePoll } from '../../data/poll.js';
import { href } from '../../data/route.js';
import { number } from '../../ui/format.js';
import { Loaded } from '../../ui/loaded.js';
import { Card, Facts, Heading, PoolLink, Section } from '../../ui/parts.js';
import { JobTable } from '../jobs.js';
import { MeterLegend, PoolMeter, resourceTitle } from './pool-meter.js';

export function Pool({ name }: { name: string }): VNode {
  const polled = usePoll('getPool', { name }, COSTLY);
  return (
    <>
      <Heading title={name} beside={<span class="faint">Pool</span>} />
      {polled.error?.code === 'pool-not-found' ? (
        <p class="panel empty">
          {polled.error.message} <a href={href(['pools'])}>See the pools.</a>
        </p>
      ) : (
        <Loaded of={polled}>
          {(pool) => (
            <>
              <Cards pool={pool} />
              <PoolJobs pool={pool} />
            </>
          )}
        </Loaded>
      )}
    </>
  );
}

function Cards({ pool }: { pool: PoolView }): VNode {
  const { name, parent, children, spec } = pool;
  const meters = Object.keys(pool.used).map(
    (resource) => [resourceTitle(resource), <PoolMeter pool={pool} resource={resource} />] as const,
  );
  return (
    <div class="cards">
      <Card title="Resources in use">
        <Facts of={Object.fromEntries(meters)} />
        <MeterLegend />
      </Card>
      <Card title="Pool">
        {spec.description && <p class="remark">{spec.description}</p>}
        <Facts
          of={{
            Parent: parent && <PoolLink name={parent} />,
            Children: children > 0 ? <a href={href(['pools'], { search: `${name}.` })}>{children}</a> : undefined,
            Share: number(pool.share),
            Tasks: number(pool.tasks),
            Pending: pendingText(pool),
          }}
        />
      </Card>
      <Card title="What a team's jobs may have">
        <Facts of={teamBoundsOf(pool)} />
      </Card>
    </div>
  );
}

function PoolJobs({ pool: { name, children } }: { pool: PoolView }): VNode {
  const pages = usePages('listJobs', { query: { pool: name } });
  return (
    <Section title="Jobs">
      <JobTable pages={pages} whenFiltered={`No job is in this pool${children > 0 ? ' or below it' : ''}.`} />
    </Section>
  );
}
