import type { JobSummary, Status } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { COSTLY, useAnswer } from '../../data/poll.js';
import { href } from '../../data/route.js';
import { number } from '../../ui/format.js';
import { Loaded } from '../../ui/loaded.js';
import { Badge, Section } from '../../ui/parts.js';
import { Table } from '../../ui/table.js';
import { JOB_COLUMNS, TROUBLES } from '../jobs.js';

const JOBS_SHOWN = 8;

export function JobTrouble({ conditions }: { conditions: Status['conditions'] }): VNode {
  const worst = useAnswer('worst jobs', findWorst, COSTLY);
  const present = TROUBLES.filter((condition) => conditions[condition] > 0);
  const total = present.reduce((sum, condition) => sum + conditions[condition], 0);
  const counts = present.map((condition) => (
    <a key={condition} href={href(['jobs'], { condition })}>
      <Badge state={condition} count={conditions[condition]} />
    </a>
  ));
  return (
    <Section title="Jobs in trouble" beside={<div class="conditions">{counts}</div>}>
      <Loaded of={worst}>
        {(jobs) => (
          <div class="panel">
            <Table label="Jobs in trouble" rows={jobs} columns={JOB_COLUMNS} keyOf={(job) => job.name} />
            {total > JOBS_SHOWN && (
              <nav class="pager" aria-label="More jobs in trouble">
                <a class="button" href={href(['jobs'], { condition: 'trouble' })}>
                  See all {number(total)}
                </a>
              </nav>
            )}
          </div>
        )}
      </Loaded>
    </Section>
  );
}

/** A list is in order of name, so each condition is asked for in turn, or many waiting jobs could hide one that crashes. */
async function findWorst(signal: AbortSignal): Promise<JobSummary[]> {
  const { conditions } = await api.call('getStatus', { signal });
  const found = new Map<string, JobSummary>();
  for (const condition of TROUBLES) {
    const limit = JOBS_SHOWN - found.size;
    if (limit === 0 || conditions[condition] === 0) continue;
    const { items } = await api.call('listJobs', { query: { condition: [condition], limit }, signal });
    for (const job of items) found.set(job.name, job);
  }
  return [...found.values()];
}
