import type { AgentView, Page } from '@paceline/api';
import type { ComponentChildren, VNode } from 'preact';
import { COSTLY, usePoll, type Polled } from '../../data/poll.js';
import { href } from '../../data/route.js';
import { number } from '../../ui/format.js';
import { Loaded } from '../../ui/loaded.js';
import { Section } from '../../ui/parts.js';
import { Table } from '../../ui/table.js';
import { DRAIN_COLUMNS } from '../agents/drains.js';
import { AGENT_COLUMNS, TROUBLED_MODES } from '../agents/mode.js';

const SHOWN = 5;

export function AgentTrouble(): VNode {
  const agents = usePoll('listAgents', { query: { mode: TROUBLED_MODES, order: 'hostname', limit: SHOWN } }, COSTLY);
  const drains = usePoll('listDrains', { query: { limit: SHOWN } }, COSTLY);
  const idOf = (agent: AgentView): string => agent.agentId;
  return (
    <>
      <IfAny title="Lost and resting agents" of={agents} all={href(['agents'], { mode: 'trouble' })}>
        {(rows) => <Table label="Lost and resting agents" rows={rows} columns={AGENT_COLUMNS} keyOf={idOf} />}
      </IfAny>
      <IfAny title="Drains" of={drains} all={href(['drains'])}>
        {(rows) => <Table label="Drains" rows={rows} columns={DRAIN_COLUMNS} keyOf={(host) => host.hostname} />}
      </IfAny>
    </>
  );
}

interface IfAnyProps<Row> {
  readonly title: string;
  readonly of: Polled<Page<Row>>;
  readonly all: string;
  readonly children: (rows: readonly Row[]) => ComponentChildren;
}

/** The first rows of a list that is usually empty. It also shows when the list cannot be had. */
function IfAny<Row>({ title, of, all, children }: IfAnyProps<Row>): VNode | null {
  if (of.data ? of.data.items.length === 0 : !of.isStale) return null;
  const total = of.data?.total ?? 0;
  return (
    <Section title={title} beside={total > SHOWN && <a href={all}>See all {number(total)}</a>}>
      <Loaded of={of}>{({ items }) => <div class="panel">{children(items)}</div>}</Loaded>
    </Section>
  );
}
