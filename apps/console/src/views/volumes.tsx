// The persistent volumes: all of them, and those of one job.
import type { JobView, VolumeView } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../data/api.js';
import { usePages } from '../data/pages.js';
import type { Route } from '../data/route.js';
import { Action } from '../ui/action.js';
import { memory } from '../ui/format.js';
import { Badge, Heading, HostLink, JobLink, PoolLink } from '../ui/parts.js';
import { InPool } from '../ui/rights.js';
import { Search } from '../ui/search.js';
import { PagedTable, type Column } from '../ui/table.js';

const NAME: Column<VolumeView> = ['Volume', (volume) => <Name volume={volume} />, 'prose'];
const OWNER: readonly Column<VolumeView>[] = [
  ['Job', ({ job }) => <JobLink name={job} />],
  ['Pool', ({ pool }) => pool !== undefined && <PoolLink name={pool} />],
];
const FACTS: readonly Column<VolumeView>[] = [
  ['Instance', ({ instance }) => instance, 'number'],
  ['State', (volume) => <State volume={volume} />, 'prose'],
  ['Size', ({ sizeMiB }) => memory(sizeMiB), 'number'],
  ['Disk', ({ type }) => type, 'minor'],
  ['Host', ({ hostname }) => <HostLink hostname={hostname} />],
  ['', (volume) => <Destroy volume={volume} />],
];

export function Volumes({ query: { search } }: { query: Route['query'] }): VNode {
  const pages = usePages('listVolumes', { query: { search: search?.trim() } });
  const hint = (
    <>
      No volumes yet. A service gets them with <code>persistentVolumes</code>.
    </>
  );
  return (
    <>
      <Heading title="Volumes" beside={<span class="faint">Data stays until its volume is destroyed.</span>} />
      <div class="filters">
        <Search label="Search volumes" value={search} />
      </div>
      <PagedTable
        label="Volumes"
        pages={pages}
        keyOf={({ id }) => id}
        whenEmpty={search ? 'No volume matches.' : hint}
        columns={[NAME, ...OWNER, ...FACTS]}
      />
    </>
  );
}

export function JobVolumes({ job }: { job: JobView }): VNode {
  const pages = usePages('listVolumes', { query: { job: job.name } });
  return (
    <PagedTable
      label="Volumes"
      pages={pages}
      keyOf={({ id }) => id}
      whenEmpty="No volume has been made yet."
      columns={[NAME, ...FACTS]}
    />
  );
}

export function hasVolumes({ spec }: JobView): boolean {
  return (spec.persistentVolumes ?? []).length > 0;
}

/** For the dialogs that take tasks away. */
export function VolumesStay({ job }: { job: JobView }): VNode | null {
  return hasVolumes(job) ? <p>Its volumes keep their data and their disk until you destroy them.</p> : null;
}

function Name({ volume: { name, id } }: { volume: VolumeView }): VNode {
  return (
    <>
      <b>{name}</b>
      <div class="faint">{id}</div>
    </>
  );
}

function State({ volume: { state, detail } }: { volume: VolumeView }): VNode {
  return (
    <>
      <Badge state={state} />
      {detail !== undefined && <div class="faint">{detail}</div>}
    </>
  );
}

function Destroy({ volume }: { volume: VolumeView }): VNode | null {
  const { id, name, job, instance, hostname, state, taskId } = volume;
  if (state === 'destroying') return null;
  return (
    <InPool pool={volume.pool}>
      <Action
        label="Destroy"
        name={`Destroy ${id}`}
        question={`Destroy the volume ${name} of instance ${instance} of ${job}?`}
        isDangerous
        obstacle={taskId && `The task ${taskId} has it. Stop the job or scale it down first`}
        perform={() => api.call('destroyVolume', { id })}
      >
        <p>
          Everything in <code>{id}</code> on {hostname} is erased. This cannot be undone.
        </p>
      </Action>
    </InPool>
  );
}
