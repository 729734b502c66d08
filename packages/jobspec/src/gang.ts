// What a gang's file must keep to, and what its members are told.
import type { JobOverride, JobPort, JobSpec } from './job-spec.js';
import { mergeFields, touches } from './merge.js';
import { overrideOf } from './overrides.js';
import { only } from './plain-data.js';
import { quoted, type Path } from './problems.js';
import { isGangValue, MAX_GANG_SIZE, peerPortOf, type GangValue } from './schema/gang.js';
import { shareOf } from './share.js';
import { nearestWord } from './words.js';

type Report = (path: Path, text: string, suggestion?: string) => void;

/** The variables that tell of the gang, in the `launchEnv` of the instance or of its sidecar. `taskSpecOf` leaves them out. */
export function gangVariablesOf(spec: JobSpec, instance: number, sidecar?: number): [name: string, value: GangValue][] {
  const override = only(overrideOf(spec, instance) ?? {}, ['launchEnv', 'sidecars', 'replace']);
  const task = mergeFields(only(spec, ['launchEnv', 'sidecars']), override);
  const { launchEnv = {} } = (sidecar === undefined ? task : task.sidecars?.[sidecar]) ?? {};
  return Object.entries(launchEnv).flatMap(([name, value]) => (isGangValue(value) ? [[name, value]] : []));
}

/** Also for a count that comes from a scaling, and not from the file. */
export function checkGangSize({ gang, instances = 1, maxRunning }: Partial<JobSpec>, report: Report): void {
  if (!gang) return;
  if (instances > MAX_GANG_SIZE) report(['instances'], `must be at most ${MAX_GANG_SIZE} for a gang`);
  else if (maxRunning !== undefined && maxRunning < instances)
    report(['maxRunning'], `is below the gang's ${instances} instances, which all run at once: raise or remove it`);
}

export function checkGangUpdate({ gang, update = {}, instances = 1 }: Partial<JobSpec>, report: Report): void {
  if (!gang) return;
  const remedy = 'its update stops all members before it starts any, so remove the key';
  if (shareOf(update.maxSurge ?? 0, 1) > 0) report(['update', 'maxSurge'], `is not for a gang: ${remedy}`);
  if (shareOf(update.maxUnavailable ?? '100%', instances) < instances)
    report(['update', 'maxUnavailable'], `is not for a gang: ${remedy}`);
}

export function checkGangValues(job: Partial<JobSpec>, report: Report): void {
  const overrides = Object.entries(job.overrides ?? {});
  const tasks: [Path, JobOverride][] = overrides.map(([key, override]) => [['overrides', key], override]);
  const podPortsOf = ({ ports = [], sidecars = [] }: JobOverride): JobPort[] => [
    ...ports,
    ...sidecars.flatMap((sidecar) => sidecar.ports ?? []),
  ];
  const lacks = (task: JobOverride, port: string): boolean => !podPortsOf(task).some(({ name }) => name === port);
  const ownPorts = overrides
    .filter(([, override]) => touches(override, 'ports') || touches(override, 'sidecars'))
    .map(
      ([key, own]) =>
        [key, mergeFields(only(job, ['ports', 'sidecars']), only(own, ['ports', 'sidecars', 'replace']))] as const,
    );
  tasks.unshift([[], job]);
  for (const [path, { sidecars = [] }] of [...tasks])
    sidecars.forEach(({ launchEnv }, at) => tasks.push([[...path, 'sidecars', at], { launchEnv }]));
  for (const [path, { launchEnv = {} }] of tasks) {
    for (const [variable, value] of Object.entries(launchEnv)) {
      if (!isGangValue(value)) continue;
      const at = [...path, 'launchEnv', variable];
      const port = peerPortOf(value);
      if (!job.gang) report(at, `is ${quoted(value)}, which only a gang has: add "gang: true"`);
      else if (port === undefined) continue;
      else if (lacks(job, port)) {
        const names = podPortsOf(job).map(({ name }) => name);
        const meant = port.length < 64 ? nearestWord(port, names) : undefined;
        report(at, `names ${quoted(port)}, which is not the name of one of the job's ports`, meant && `peers:${meant}`);
      } else {
        const [key] = ownPorts.find(([, override]) => lacks(override, port)) ?? [];
        if (key !== undefined)
          report(at, `needs every member to have the port ${quoted(port)}: add it to override ${key}`);
      }
    }
  }
}
