// Holds the launches whose secrets cannot be opened, and no others.
import { required } from '../records/assert.js';
import { namesIn } from '../secrets/names.js';
import type { Cap, CapReason, Surroundings } from './stages.js';

type Demand = Parameters<Cap['count']>[0];

function findLack({ job, template }: Demand, { secrets, context }: Surroundings): CapReason | undefined {
  const { pool } = job.versionOf(template).policy;
  for (const name of namesIn(template.outline)) {
    const value = secrets.currentValue(pool, name);
    if (value && secrets.isReadable(value)) continue;
    const setIt = `\`paceline secret set ${name} --pool ${pool}\``;
    if (!value) return { cause: `the pool ${pool} has no secret ${name}`, remedy: `${setIt} creates it.` };
    const { keyId } = value;
    return {
      cause: context.settings.keyring.ids.includes(keyId)
        ? `the leader's key ${keyId} does not open the secret ${name}, which was sealed with another key of that id or is damaged`
        : `the secret ${name} is sealed with the key ${keyId}, which the leader lacks`,
      remedy: `Add the right key to secretKeysFile and run \`paceline reload\`, or give the value again with ${setIt}.`,
    };
  }
  return undefined;
}

export const withReadableSecrets: Cap = {
  count: (demand, around) => (demand.template.outline.secrets && findLack(demand, around) ? 0 : Infinity),
  explain: (demand, around) => required(findLack(demand, around), 'what holds the launch'),
};
