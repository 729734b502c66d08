// Secrets in the simulation: what users do with them, and what must hold of them.
import { Keyring } from '@paceline/engine';
import type { Commands } from '@paceline/planner';
import type { World } from './world/world.js';

const MARKER = 'in-clear';

export const keyringOf = (...ids: string[]) => new Keyring(ids.map((id) => ({ id, bytes: Buffer.alloc(32, id) })));

/** Every scheduler has both keys, and either may seal. */
export const KEYRINGS = [keyringOf('k1', 'k2'), keyringOf('k2', 'k1')];

export function setSecret(commands: Commands, name: string, value: string, pool = 'default', keyring = KEYRINGS[0]!) {
  const secret = { pool, name, bytes: Buffer.byteLength(value), seal: (place) => keyring.seal(place, value) };
  return commands.setSecret(secret, { actor: 'operator' });
}

export const rekey = (commands: Commands, keyring: Keyring) =>
  commands.rekeySecrets({ keyId: keyring.ids[0]!, reseal: (secret) => keyring.reseal(secret) });

function anyPool({ chance, views }: World) {
  return chance.oneOf(views.pools({ limit: 100 }).items.filter(({ children }) => children === 0)).name;
}

const setAny = (commands: Commands, world: World, pool = anyPool(world)) =>
  setSecret(commands, 'token', `${MARKER} ${pool} ${world.time.nowMs}`, pool);

/** Gives a job the secret, or takes it away. */
function toggleInJob(commands: Commands, world: World) {
  const jobs = world.views.jobs({ limit: 100 }).items.filter(({ kind }) => kind === 'service');
  if (jobs.length === 0) return;
  const { name, pool } = world.chance.oneOf(jobs);
  const { secrets, ...spec } = world.views.job(name).spec;
  const hasSecret = world.views.secrets({ limit: 1, pool }).total;
  // A request that is refused must have changed nothing.
  if (!secrets && !hasSecret) return setAny(commands, world, pool);
  const changed = secrets ? spec : { ...spec, secrets: [{ name: 'token', env: 'TOKEN' }] };
  return commands.submit(changed, { actor: 'operator' });
}

export const SECRET_ACTIONS: ((commands: Commands, world: World) => unknown)[] = [
  toggleInJob,
  toggleInJob,
  (commands, world) => setAny(commands, world),
  (commands, world) =>
    world.chance.happens(0.5)
      ? commands.deleteSecret({ pool: anyPool(world), name: 'token' })
      : rekey(commands, world.chance.oneOf(KEYRINGS)),
];

/** Each task has a value of its own version's pool just if that version names one, and the store has none in clear. */
export function checkSecrets({ referee, store, mesos, views }: World) {
  for (const { taskId, job, run, env, secrets } of mesos.runningTasks()) {
    const task = store.database.tasks.get(run);
    const isCurrent = task && views.poolOfJob(job) !== undefined && views.jobId(job) === task.jobId;
    const spec = isCurrent ? views.specAt(job, task.version) : undefined;
    if (!spec) continue;
    // Docker gets it as a plain variable.
    const token = secrets.TOKEN ?? env.TOKEN;
    const isRight = spec.secrets ? token?.startsWith(`${MARKER} ${spec.pool ?? 'default'} `) : !token;
    referee.require(!!isRight, `${taskId} was given the wrong secret`);
  }
  const writes = store.writes.filter(({ type }) => type === 'secret' || type === 'log');
  referee.require(!JSON.stringify(writes).includes(MARKER), 'A secret was stored in clear');
}
