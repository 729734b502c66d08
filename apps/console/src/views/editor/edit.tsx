// Edits a job that exists, while others may be changing it too.
import type { JobText, JobView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { api } from '../../data/api.js';
import { useOnce } from '../../data/once.js';
import type { Polled } from '../../data/poll.js';
import { NoAnswer } from '../../ui/loaded.js';
import { Card, Heading, Notice } from '../../ui/parts.js';
import { InPool, useRights } from '../../ui/rights.js';
import { Difference } from '../job/difference.js';
import { useDraft } from './draft.js';
import { Editor, IfAllowed } from './editor.js';

interface Draft {
  readonly text: string;
  /** The job as the user last saw it. */
  readonly base: JobText;
  /** The count that the text began with. */
  readonly count: number;
}

/** In the scheduler's own text, only a key of the job itself starts a line. */
const COUNT_LINE = /^instances: (\d+)$/m;

const countIn = ({ text }: JobText): number => Number(COUNT_LINE.exec(text)?.[1]);
const withoutCount = ({ text }: JobText): string => text.replace(COUNT_LINE, '');

export function EditJob({ name, polled }: { name: string; polled: Polled<JobView> }): VNode {
  const { pools } = useRights();
  if (pools && !polled.data && !polled.error) return <NoAnswer of={polled} />;
  // A team's draft outlives its job, and would create the job again.
  return (
    <InPool pool={polled.data?.pool ?? pools?.[0]}>
      <IfAllowed title={`Edit ${name}`}>
        <Edit name={name} polled={polled} />
      </IfAllowed>
    </InPool>
  );
}

function Edit({ name, polled: { data: job, error } }: { name: string; polled: Polled<JobView> }): VNode {
  const title = `Edit ${name}`;
  const [kept, setDraft] = useDraft<Draft>(name);
  // With the real secrets, since the text takes the place of the whole spec.
  const loading = useOnce(job?.etag ?? '', (signal) =>
    api.call('getJobText', { name, query: { showValues: true }, signal }),
  );
  const latest = useRef<JobText | undefined>(undefined);
  const isGone = error?.code === 'job-not-found';
  const current = (latest.current = isGone ? undefined : (loading.data ?? latest.current));
  const draft = kept ?? (current && { text: current.text, base: current, count: countIn(current) });
  if (!draft) {
    return (
      <>
        <Heading title={title} />
        <NoAnswer of={{ error: error ?? loading.error }} />
      </>
    );
  }

  const isOvertaken = current !== undefined && withoutCount(current) !== withoutCount(draft.base);
  const unread = current !== undefined || isGone ? undefined : 'The job has not been read yet';
  return (
    <Editor
      title={title}
      text={draft.text}
      original={isGone ? undefined : { name, ...(current ?? draft.base) }}
      untouchedCount={isGone ? undefined : draft.count}
      obstacle={isOvertaken ? 'Somebody else has changed the job' : unread}
      hasDraft={kept !== undefined}
      onInput={(text) => setDraft({ ...draft, text })}
      dropDraft={() => setDraft(undefined)}
    >
      {isGone && (
        <Notice tone="warn">The job has been deleted since you began. Your text would create it again.</Notice>
      )}
      {current && countIn(current) !== draft.count && (
        <Notice tone="busy">
          The job has been scaled to {counted(countIn(current), 'instance')} since you began. That stays, unless you
          change <code>instances</code>.
        </Notice>
      )}
      {job && current && isOvertaken && (
        <Overtaken
          job={job}
          from={draft.base.version}
          to={current.version}
          onSeen={() => setDraft({ ...draft, base: current })}
        />
      )}
    </Editor>
  );
}

function Overtaken({ onSeen, ...versions }: { job: JobView; from: number; to: number; onSeen: () => void }): VNode {
  return (
    <Card title="Somebody else has changed the job">
      <Notice tone="warn">
        You began at version {versions.from}, and the job is at version {versions.to}. Your text would undo these
        changes. Copy into it those that should stay, or discard it.
      </Notice>
      <Difference {...versions} />
      <div>
        <button onClick={onSeen}>Go on with my text</button>
      </div>
    </Card>
  );
}
