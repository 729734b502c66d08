import type { Files as Listing, JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../../data/pages.js';
import { href, type Route } from '../../../data/route.js';
import { Time } from '../../../ui/parts.js';
import { PagedTable } from '../../../ui/table.js';
import { Download } from './download.js';
import { fileSize } from './file-size.js';
import { SidecarPicker } from './sidecar-picker.js';
import { choiceOf, placeOf } from './task-choice.js';
import { TaskPicker } from './task-picker.js';

type LinkTo = (names: readonly string[]) => string;

export function Files({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  const choice = choiceOf(query);
  const pages = usePages('listFiles', { name: job.name, query: { ...choice, path: query.path } });
  const listing = pages.data as Listing | undefined;
  const names = (query.path ?? '').split('/').filter(Boolean);
  const folder = listing && listing.type !== 'folder' ? names.slice(0, -1) : names;
  const { task, instance, previous, sidecar } = query;
  const linkTo: LinkTo = (path) =>
    href(['jobs', job.name, 'files'], {
      ...{ task, instance, previous, sidecar, ...placeOf(choice, listing?.taskId) },
      path: path.join('/'),
    });

  return (
    <>
      <div class="filters sandbox">
        <SidecarPicker job={job} choice={choice} shownTaskId={listing?.taskId} />
        <TaskPicker choice={choice} shownTaskId={listing?.taskId} />
      </div>
      <Folders names={folder} linkTo={linkTo} />
      <PagedTable
        label="Files"
        pages={pages}
        keyOf={(entry) => entry.name}
        whenEmpty="This folder is empty."
        columns={[
          [
            'Name',
            ({ name, type }) => (type === 'folder' ? <a href={linkTo([...folder, name])}>{name}/</a> : <b>{name}</b>),
            'prose',
          ],
          ['Size', ({ type, size }) => (type === 'file' ? fileSize(size) : undefined), 'number'],
          ['Modified', (entry) => <Time at={entry.modifiedAt} />, 'number'],
          [
            'Actions',
            ({ name, type }) =>
              type === 'file' &&
              listing && (
                <Download
                  job={job.name}
                  taskId={listing.taskId}
                  path={[...folder, name].join('/')}
                  saveAs={name}
                  label={`Download ${name}`}
                />
              ),
            'buttons',
          ],
        ]}
      />
      <p class="faint">A read-only token sees only stdout and stderr.</p>
    </>
  );
}

function Folders({ names, linkTo }: { names: readonly string[]; linkTo: LinkTo }): VNode {
  return (
    <nav class="folders" aria-label="Folders">
      {['Sandbox', ...names].map((name, depth) =>
        depth === names.length ? (
          <b key={depth}>{name}</b>
        ) : (
          <span key={depth}>
            <a href={linkTo(names.slice(0, depth))}>{name}</a> /
          </span>
        ),
      )}
    </nav>
  );
}
