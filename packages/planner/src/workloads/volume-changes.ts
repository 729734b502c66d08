// What may not change about a volume, since Mesos can neither resize nor move one.
import { policyOf, type JobSpec } from '@paceline/jobspec';
import { volumesOf } from '../jobs/volume-specs.js';
import { Refusal } from '../records/refusal.js';
import type { Volume } from '../volumes/home.js';
import type { WorkloadNeeds } from './needs.js';

interface Fixed {
  readonly size: number;
  readonly type: string;
  readonly role: string | undefined;
  readonly pool: string | undefined;
}

const REMEDY = 'Keep it as it is, or use a new job or volume name and copy the data.';

/** After a restore, an instance may have records of volumes on different agents. */
function checkOnOneAgent(volumes: readonly Volume[]): void {
  const [first, ...rest] = volumes.map(({ record }) => record);
  const other = rest.find(({ hostname }) => hostname !== first?.hostname);
  if (!first || !other) return;
  const places = `the volume ${first.name} on ${first.hostname} and ${other.name} on ${other.hostname}`;
  const cause = `Instance ${first.instance} of ${first.job} has ${places}, so no task can have both.`;
  throw new Refusal('volume-fixed', `${cause} Leave one out, or destroy ${first.id} or ${other.id} first.`);
}

/** It goes by the job's present spec, and by the volumes that earlier versions or a deleted job have left. */
export function checkVolumesStay({ jobs, volumes }: WorkloadNeeds, spec: JobSpec): void {
  const job = jobs.byName.get(spec.name);
  if (!spec.persistentVolumes && !job?.hasVolumes) return;
  const { pool, role } = policyOf(spec);
  if (job?.hasVolumes && pool !== job.pool.name) {
    const cause = `Job ${job.name} has volumes in the pool ${job.pool.name}, so its pool cannot change.`;
    throw new Refusal('volume-fixed', `${cause} ${REMEDY}`);
  }

  const homes = [...volumes.homesOf({ pool: { name: pool }, name: spec.name }).values()];
  for (const home of homes) checkOnOneAgent(home.keptOf(volumesOf(spec)));
  const recorded = homes.flatMap((home) => home.kept);
  for (const { name, size, type } of volumesOf(spec)) {
    const wanted: Fixed = { size, type, role, pool };
    const check = (had: Fixed, remedy: string): void => {
      const key = (['size', 'type', 'role'] as const).find((one) => had[one] !== wanted[one]);
      if (!key) return;
      const text = (of: Fixed): string => (key === 'size' ? `${of.size} MiB` : (of[key] ?? 'none'));
      const cause = `The ${key} of the volume ${name} of ${spec.name} is ${text(had)}, and cannot change to ${text(wanted)}.`;
      throw new Refusal('volume-fixed', `${cause} ${remedy}`);
    };
    const present = job?.target.common.volumes.find((one) => one.name === name);
    if (present) check({ ...present, role: job?.policy.role, pool }, REMEDY);
    for (const { record } of recorded.filter((one) => one.record.name === name)) {
      const had = { size: record.askedMiB, type: record.diskType, role: record.role, pool };
      check(had, `Keep it as it is, give the volume a new name, or destroy ${record.id} and its like first.`);
    }
  }
}
