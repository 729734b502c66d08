// What waits for an operator after a restore or a partition.
import type { RecoveryView, Status } from '@paceline/api';
import { counted, countedDoing } from '@paceline/text';
import type { VNode } from 'preact';
import { api } from '../data/api.js';
import { COSTLY, usePoll } from '../data/poll.js';
import { Action } from '../ui/action.js';
import { number } from '../ui/format.js';
import { Loaded } from '../ui/loaded.js';
import { Badge, Card, Heading, JobLink, Lines, Section } from '../ui/parts.js';
import { Table } from '../ui/table.js';

/** The API names no more jobs than this. */
const MAX_CHANGES = 100;

export function Recovery({ status }: { status: Status }): VNode {
  const polled = usePoll('getRecovery', {}, COSTLY);
  return (
    <>
      <Heading title="Recovery" />
      <Loaded of={polled}>
        {(view) => (
          <>
            <Steps view={view} isSubscribed={status.subscribed} />
            {view.wouldChange.length > 0 && <Changes view={view} />}
            <TaskIds title="Unknown tasks" of={view.unknownTasks} />
            <TaskIds title="Tasks in doubt" of={view.tasksInDoubt} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Steps({ view, isSubscribed }: { view: RecoveryView; isSubscribed: boolean }): VNode {
  const { restore, unknownTasks, tasksInDoubt, adopted } = view;
  if (!restore && !unknownTasks.paused && !tasksInDoubt.paused)
    return <p class="panel empty">Nothing waits for confirmation.</p>;
  if (!restore) {
    return (
      <Card title="Too many tasks are affected to go ahead unasked">
        <p>
          If the store and the master are the right ones, confirm. If agents are only cut off, you can wait for them.
        </p>
        <Effects view={view} />
        <p>
          <Confirm />
        </p>
      </Card>
    );
  }
  return (
    <Card title="This store is older than the cluster">
      <p>It launches and kills nothing until you confirm.</p>
      <ol class="steps">
        <li>
          <p>
            <b>Subscribe to Mesos,</b> to learn what has happened since the backup.{' '}
            {restore === 'held' && <Badge state={isSubscribed ? 'subscribed' : 'not subscribed'} />}
          </p>
          {restore === 'waiting' ? <Subscribe /> : <p>{countedDoing(adopted, 'newer task', 'was', 'were')} adopted.</p>}
        </li>
        <li>
          <p>
            <b>Confirm,</b> if the store and the master are the right ones.
          </p>
          <Effects view={view} />
          <Confirm obstacle={restore === 'waiting' || !isSubscribed ? 'It must subscribe first' : undefined} />
        </li>
      </ol>
    </Card>
  );
}

function Subscribe(): VNode {
  return (
    <Action label="Subscribe" question="Subscribe to Mesos?" isPrimary perform={() => api.call('subscribeRestored')}>
      <p>
        <b>This disconnects any other scheduler of the same framework.</b> Do it only if none runs. Nothing is launched
        or killed until you confirm.
      </p>
    </Action>
  );
}

function Confirm({ obstacle }: { obstacle?: string | undefined }): VNode {
  return (
    <Action
      label="Confirm"
      question="Let recovery go ahead?"
      isDangerous
      obstacle={obstacle}
      preview={async (_fields, signal) => <Effects view={await api.call('getRecovery', { signal })} />}
      perform={() => api.call('confirmRecovery')}
    />
  );
}

function Effects({ view }: { view: RecoveryView }): VNode {
  const { restore, wouldChange, unknownTasks, tasksInDoubt, unreconciled } = view;
  if (restore === 'waiting') return <p>What that would launch and kill is not known until Mesos has been asked.</p>;
  const atLeast = wouldChange.length < MAX_CHANGES ? '' : 'at least ';
  const total = (key: 'launch' | 'kill'): string =>
    atLeast +
    counted(
      wouldChange.reduce((sum, change) => sum + change[key], 0),
      'task',
    );
  const lines = [
    restore && `For the store's jobs, confirming launches ${total('launch')} and kills ${total('kill')}.`,
    unknownTasks.count > 0 && `It kills ${counted(unknownTasks.count, 'task')} that the store does not know.`,
    tasksInDoubt.paused &&
      `It lets ${counted(tasksInDoubt.count, 'task')} in doubt be replaced, though they may still be running.`,
    unreconciled > 0 && `Mesos has yet to answer for ${counted(unreconciled, 'task')}, so this may change.`,
  ];
  return <p>{lines.filter(Boolean).join(' ')}</p>;
}

function Changes({ view: { restore, wouldChange } }: { view: RecoveryView }): VNode {
  const title = restore === 'waiting' ? 'By the backup alone, confirming would' : 'Confirming would';
  return (
    <Section title={title} beside={wouldChange.length === MAX_CHANGES && `The first ${MAX_CHANGES} jobs`}>
      <div class="panel">
        <Table
          label="Launches and kills"
          rows={wouldChange}
          keyOf={(change) => change.job}
          columns={[
            ['Job', (change) => <JobLink name={change.job} />, 'prose'],
            ['Launch', (change) => number(change.launch), 'number'],
            ['Kill', (change) => number(change.kill), 'number'],
          ]}
        />
      </div>
    </Section>
  );
}

function TaskIds({ title, of: { count, sample } }: { title: string; of: RecoveryView['unknownTasks'] }): VNode {
  const more = count > sample.length ? [`And ${number(count - sample.length)} more.`] : [];
  return <Lines title={title} of={[...sample.map((taskId) => <code>{taskId}</code>), ...more]} />;
}
