import { isInPools, MAX_PAGE_ITEMS } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { useOnce } from '../../data/once.js';
import { NoAnswer } from '../../ui/loaded.js';
import { InPool, useRights } from '../../ui/rights.js';
import { useDraft } from './draft.js';
import { Editor, IfAllowed } from './editor.js';

const TITLE = 'Submit a job';
const EXAMPLE = `name: my-service
kind: service # or batch, for work that ends, or daemon, for one task on each agent
instances: 1
resources:
  cpus: 0.1
  mem: 64MiB
command: exec sleep 3600
`;

export function SubmitJob(): VNode {
  const { pools } = useRights();
  const [draft, setDraft] = useDraft<string>('');
  const example = useOnce('', async (signal) => (pools ? exampleFor(pools, signal) : EXAMPLE));
  const text = draft ?? (pools ? example.data : EXAMPLE);
  if (text === undefined) return <NoAnswer of={example} />;
  return (
    <InPool pool={pools?.[0]}>
      <IfAllowed title={TITLE}>
        <Editor
          title={TITLE}
          text={text}
          hasDraft={draft !== undefined}
          onInput={setDraft}
          dropDraft={() => setDraft(undefined)}
        />
      </IfAllowed>
    </InPool>
  );
}

/** A team's job must name one of its pools, and a user that the pool lists. */
async function exampleFor(pools: readonly string[], signal: AbortSignal): Promise<string> {
  const { items } = await api.call('listPools', { query: { limit: MAX_PAGE_ITEMS }, signal });
  const pool = items.find(({ name, children }) => children === 0 && isInPools(name, pools));
  const keys = Object.entries({ pool: pool?.name ?? pools[0], user: pool?.effective.users[0] });
  return EXAMPLE + keys.flatMap(([key, value]) => (value ? `${key}: ${JSON.stringify(value)}\n` : [])).join('');
}
