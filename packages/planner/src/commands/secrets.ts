// What users can do to secrets. The caller seals, since that needs the keys and chance.
import type { Rekeyed, SecretView } from '@paceline/api';
import { grouped } from '@paceline/text/numbers';
import type { Owners } from '../events/owners.js';
import { Refusal } from '../records/refusal.js';
import type { Sealed, SealedSecret, SecretPlace } from '../records/secrets.js';
import { secretKeyOf } from '../secrets/secret.js';
import { MAX_SECRETS } from '../secrets/secret-table.js';
import { secretViewer } from '../views/secret-list.js';
import { listed } from '../views/wording.js';
import { isTooLargeForATask, TOO_LARGE, usesOfSecrets, type SecretUse } from '../workloads/secret-uses.js';
import { findUnfitPool } from '../workloads/submission.js';

/** Keeps one commit, and the turn that makes it, short. */
const REKEY_BYTES_AT_A_TIME = 2 * 2 ** 20;

export type SecretName = Pick<SecretPlace, 'pool' | 'name'>;

export interface NewSecret extends SecretName {
  /** The value's size in clear. */
  readonly bytes: number;
  readonly seal: (place: SecretPlace) => Sealed;
}

export interface Resealer {
  readonly keyId: string;
  /** Undefined if no key opens it. */
  readonly reseal: (secret: SealedSecret) => Sealed | undefined;
}

export interface SecretCommands {
  setSecret(secret: NewSecret, request: { readonly actor: string }): SecretView & { readonly isNew: boolean };
  deleteSecret(secret: SecretName): SecretView;
  /** It does a part of the work. Call it until it is done. */
  rekeySecrets(resealer: Resealer): Rekeyed & { readonly isDone: boolean };
}

export function secretCommands(owners: Owners): SecretCommands {
  return {
    setSecret: (secret, { actor }) => setSecret(owners, secret, actor),
    deleteSecret: (secret) => deleteSecret(owners, secret),
    rekeySecrets: (resealer) => rekeySecrets(owners, resealer),
  };
}

function setSecret(
  owners: Owners,
  { pool, name, bytes, seal }: NewSecret,
  actor: string,
): ReturnType<SecretCommands['setSecret']> {
  const { secrets } = owners;
  const key = secretKeyOf(pool, name);
  const unfit = findUnfitPool(owners, pool);
  if (unfit)
    throw new Refusal('unknown-pool', `A secret lives in the pool of its jobs. ${unfit.cause} ${unfit.remedy}`);
  if (!secrets.hasRoomFor(key)) {
    const cause = `The scheduler holds its limit of ${grouped(MAX_SECRETS)} secrets.`;
    throw new Refusal('too-many-secrets', `${cause} Delete some. Their places come free within 20 minutes.`);
  }
  const bytesOf = (other: string): number => (other === name ? bytes : (secrets.currentValue(pool, other)?.bytes ?? 0));
  const uses = usesOfSecrets(owners).get(key) ?? [];
  const overfull = uses.filter(({ version }) => isTooLargeForATask(version.spec, bytesOf));
  if (overfull.length > 0) {
    const cause = `With this value, the secrets of ${usersText(overfull)} would come to ${TOO_LARGE}.`;
    throw new Refusal('secrets-too-large', `${cause} Give a shorter value, or have the job name fewer secrets.`);
  }
  const isNew = !secrets.currentValue(pool, name);
  return { ...secretViewer(owners)(secrets.set(pool, name, bytes, seal, actor)), isNew };
}

function deleteSecret(owners: Owners, { pool, name }: SecretName): SecretView {
  const secret = owners.secrets.byKey.get(secretKeyOf(pool, name));
  if (!secret?.current) throw new Refusal('secret-not-found', `The pool ${pool} has no secret named "${name}".`);
  const uses = usesOfSecrets(owners).get(secret.key);
  if (uses) {
    const remedy = 'Take it out of the job and let the update finish, or delete the job.';
    throw new Refusal('secret-in-use', `The secret ${name} of ${pool} is used by ${usersText(uses)}. ${remedy}`);
  }
  const view = secretViewer(owners)(secret);
  owners.secrets.delete(secret);
  return view;
}

function usersText(uses: readonly SecretUse[]): string {
  const texts = new Map<string, string>();
  for (const { job, version } of uses) {
    const which =
      version === job.target ? '' : ` (version ${version.record.version}, which its update may still launch)`;
    if (!texts.has(job.name)) texts.set(job.name, job.name + which);
  }
  return listed([...texts.values()]);
}

/** Retired values are sealed again too, since they are still needed once the old key is gone. */
function rekeySecrets(owners: Owners, { keyId, reseal }: Resealer): ReturnType<SecretCommands['rekeySecrets']> {
  const { secrets } = owners;
  let [resealed, bytes] = [0, 0];
  for (const secret of secrets.byKey.values()) {
    if (bytes >= REKEY_BYTES_AT_A_TIME) break;
    const sealed = secret.values.map((value) => (value.keyId === keyId ? undefined : reseal(value)));
    if (!sealed.some(Boolean)) continue;
    secrets.reseal(secret, sealed);
    if (secret.current && sealed.at(-1)) resealed++;
    for (const { data } of secret.values) bytes += data.length;
  }
  const { existing } = secrets;
  const unreadable = existing.filter(({ current }) => current && !secrets.isReadable(current));
  return {
    keyId,
    resealed,
    unchanged: existing.length - unreadable.length - resealed,
    unreadable: unreadable.map(secretViewer(owners)),
    isDone: bytes < REKEY_BYTES_AT_A_TIME,
  };
}
