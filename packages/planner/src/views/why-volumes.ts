// What `why`, `plan` and the list of volumes say of instances that stay with their data.
import { policyOf, type JobSpec } from '@paceline/jobspec';
import { counted } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { volumesOf } from '../jobs/volume-specs.js';
import { withReadableSecrets } from '../placement/needed-secrets.js';
import { isGrown, wishOf, type Wish } from '../placement/homes/wishes.js';
import type { Volume } from '../volumes/home.js';
import { listed } from './wording.js';

const MAX_TOLD = 5;

function agentLackOf({ cluster }: Owners, { record: { id, agentId, hostname, phase } }: Volume): string | undefined {
  const mode = cluster.agents.get(agentId)?.mode ?? 'gone';
  if (mode === 'up') return undefined;
  if (mode === 'draining') return `the host is being drained, until \`paceline undrain ${hostname}\``;
  if (mode === 'maintenance') return 'the host is due for maintenance';
  if (mode === 'resting') return 'the agent rests after failed launches';
  const remedy = `. If it is gone for good, \`paceline volume destroy ${id} --forget\` gives the data up`;
  return `the agent is out of reach${phase === 'creating' ? '' : remedy}`;
}

function lackOf(owners: Owners, { home, job, task, next, attached, anchor }: Wish): string {
  const missing = attached.find(({ missingSinceMs, record }) => missingSinceMs && record.phase !== 'creating');
  const ask = job && next && { job, template: next };
  const isSecretLacking = ask && withReadableSecrets.count(ask, owners.placement) === 0;
  return (
    (anchor && agentLackOf(owners, anchor)) ??
    (isSecretLacking ? withReadableSecrets.explain(ask, owners.placement).cause : undefined) ??
    attached.find(({ failure }) => failure)?.failure?.replace(/\.$/, '') ??
    home.lack ??
    (missing && !task
      ? `Mesos does not offer it. If it is lost, \`paceline volume destroy ${missing.record.id} --forget\` starts afresh`
      : 'the next offer of that agent is awaited')
  );
}

function reasonOf(owners: Owners, wish: Wish): string | undefined {
  const { home, job, task, next, attached, anchor } = wish;
  if (!job || !next || !anchor) return undefined;
  const { id, hostname, phase } = anchor.record;
  const who = `Instance ${home.instance}`;
  if (task?.fate === 'in-doubt') {
    const remedy = `If the host is gone for good, \`paceline volume destroy ${id} --forget\` lets it start afresh elsewhere.`;
    return `${who} stays with its volume on ${hostname}, and is not replaced while its task is out of reach. ${remedy}`;
  }
  if (task) {
    const isHeldUp = task.isKept && task.isOutdatedIn(job) && (!isGrown(wish) || !wish.agent?.takesTasks);
    return isHeldUp
      ? `${who} keeps its old task until ${hostname} has room reserved for the new one: ${lackOf(owners, wish)}.`
      : undefined;
  }
  if (!home.isDue) return undefined;
  const isUnmade = phase === 'creating' || attached.length === 0;
  return `${who} waits for its volume ${isUnmade ? 'to be made ' : ''}on ${hostname}: ${lackOf(owners, wish)}.`;
}

export function volumeReasons(owners: Owners, job: Job): string[] {
  const homes = [...owners.volumes.homesOf(job).values()].sort((a, b) => a.instance - b.instance);
  const all = homes.flatMap((home) => reasonOf(owners, wishOf(home, owners)) ?? []);
  const untold = all.length - MAX_TOLD;
  return untold > 0 ? [...all.slice(0, MAX_TOLD), `The same goes for ${counted(untold, 'more instance')}.`] : all;
}

/** What one volume waits for. */
export function detailOf(owners: Owners, volume: Volume): string | undefined {
  const { record, failure, home } = volume;
  if (!record.destroy) {
    const wish = wishOf(home, owners);
    return wish.attached.includes(volume) ? reasonOf(owners, wish) : undefined;
  }
  if (owners.controls.isHeld) return 'Nothing is destroyed until `paceline recovery confirm`.';
  if (owners.cluster.agents.get(record.agentId)?.info.presence === 'active')
    return failure ?? 'It is erased once Mesos offers it.';
  return `It is erased once ${record.hostname} is back. If that is gone for good, forget the volume.`;
}

/** For the plan of a job that would have these instances. Each sentence starts with a space. */
export function volumesText(owners: Owners, spec: JobSpec, wants: (instance: number) => boolean): string {
  const { volumes, jobs } = owners;
  const job = jobs.byName.get(spec.name);
  if (!spec.persistentVolumes && !job?.hasVolumes) return '';
  const names = new Set(volumesOf(spec).map(({ name }) => name));
  const { pool, role } = policyOf(spec);
  const homes = volumes.homesOf({ pool: { name: pool }, name: spec.name });
  const change = { attached: [] as string[], detached: 0, kept: 0 };
  for (const home of homes.values()) {
    const { attached } = wishOf(home, owners);
    for (const volume of home.kept) {
      const isWanted = wants(home.instance) && names.has(volume.record.name);
      if (isWanted) change.kept++;
      if (isWanted && !attached.includes(volume)) change.attached.push(volume.record.hostname);
      if (!isWanted && attached.includes(volume)) change.detached++;
    }
  }
  for (const home of volumes.orphanHomesOf(spec.name).values()) {
    for (const name of wants(home.instance) ? names : []) {
      const [orphan] = home.orphansFor(name, pool, role);
      if (!orphan || homes.get(home.instance)?.keptOf([{ name }]).length) continue;
      change.kept++;
      change.attached.push(orphan.record.hostname);
    }
  }
  const created = spec.instances * names.size - change.kept;
  const hosts = listed([...new Set(change.attached)]);
  return [
    created > 0 && ` Creates ${counted(created, 'volume')}, and each instance then stays on its agent.`,
    change.attached.length > 0 && ` Attaches ${counted(change.attached.length, 'existing volume')} again, on ${hosts}.`,
    change.detached > 0 && ` Leaves ${counted(change.detached, 'volume')} detached, and erases no data.`,
  ]
    .filter(Boolean)
    .join('');
}
