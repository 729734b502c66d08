// What users see of stored secrets, which is never a value.
import type { Page, SecretView } from '@paceline/api';
import { timeText } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import { noSuchPoolText } from '../pools/checks.js';
import { required } from '../records/assert.js';
import { Refusal } from '../records/refusal.js';
import type { Secret } from '../secrets/secret.js';
import { usesOfSecrets, type SecretUse } from '../workloads/secret-uses.js';
import { pageOf } from './paging.js';
import type { SecretsRequest } from './types.js';

/** For secrets that exist. It looks through the jobs once, when it is first asked. */
export function secretViewer(owners: Owners): (secret: Secret) => SecretView {
  let uses: Map<string, SecretUse[]> | undefined;
  return ({ key, current, record: { pool, name, version, updatedAtMs, actor } }) => {
    const value = required(current, `the value of the secret ${key}`);
    const users = (uses ??= usesOfSecrets(owners)).get(key) ?? [];
    return {
      pool,
      name,
      version,
      updatedAt: timeText(updatedAtMs),
      actor,
      keyId: value.keyId,
      readable: owners.secrets.isReadable(value),
      jobs: [...new Set(users.map(({ job }) => job.name))].sort(),
    };
  };
}

export function listSecrets(owners: Owners, request: SecretsRequest): Page<SecretView> {
  const { secrets, pools } = owners;
  const { pool, within, search = '' } = request;
  if (pool !== undefined && !pools.byName.has(pool)) throw new Refusal('unknown-pool', noSuchPoolText(pools, pool));
  const isAskedFor = ({ record }: Secret): boolean => {
    const lineage = pools.byName.get(record.pool)?.lineage ?? [];
    const isWithin = [pool === undefined ? undefined : [pool], within].every(
      (some) => !some || lineage.some(({ name }) => some.includes(name)),
    );
    return isWithin && record.name.toLowerCase().includes(search.toLowerCase());
  };
  const keys = secrets.existing.filter(isAskedFor).map(({ key }) => key);
  const viewOf = secretViewer(owners);
  return pageOf(keys.sort(), request, (key) => viewOf(required(secrets.byKey.get(key), `the secret ${key}`)));
}
