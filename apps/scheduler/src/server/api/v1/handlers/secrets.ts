import type { SECRET_ROUTES } from '@paceline/api';
import type { Keyring } from '@paceline/engine';
import { A_SECRET_NAME, isSecretName } from '@paceline/jobspec';
import type { Resealer, SecretPlace, Sealed } from '@paceline/planner';
import { MAX_SECRET_BYTES } from '@paceline/taskbuilder';
import type { ApiContext } from '../../context.js';
import { Problem } from '../../problems.js';
import type { Handlers } from '../rights.js';
import { checkSecretPool } from '../scope.js';

export const secretHandlers = (context: Pick<ApiContext, 'keyring'>): Handlers<typeof SECRET_ROUTES> => ({
  listSecrets: ({ query }, { read }) => read((views) => views.secrets(query)),

  async setSecret({ pool, name, body }, { change, caller }, reply) {
    // Before the other faults, which would send a team to mend a request that it may not make.
    checkSecretPool(caller, pool);
    if (!isSecretName(name)) throw new Problem('bad-request', `A secret's name is ${A_SECRET_NAME}.`);
    const value = body.reveal();
    const bytes = checkedSize(value);
    const keyring = context.keyring();
    sealingKeyOf(keyring);
    const seal = (place: SecretPlace): Sealed => keyring.seal(place, value);
    const { isNew, ...secret } = await change((commands) =>
      commands.setSecret({ pool, name, bytes, seal }, { actor: caller.name }),
    );
    reply.code(isNew ? 201 : 200);
    return secret;
  },

  deleteSecret: ({ pool, name }, { change }) => change((commands) => commands.deleteSecret({ pool, name })),

  async rekeySecrets(_request, { change }) {
    for (let earlier = 0; ;) {
      const keyring = context.keyring();
      const resealer: Resealer = { keyId: sealingKeyOf(keyring), reseal: (secret) => keyring.reseal(secret) };
      const { isDone, ...part } = await change((commands) => commands.rekeySecrets(resealer));
      if (isDone)
        return { ...part, resealed: earlier + part.resealed, unchanged: Math.max(0, part.unchanged - earlier) };
      earlier += part.resealed;
    }
  },
});

function sealingKeyOf({ ids: [keyId] }: Keyring): string {
  if (keyId !== undefined) return keyId;
  const remedy =
    'Give every scheduler a line ID:HEX, with 64 random digits, in secretKeysFile or PACELINE_SECRET_KEYS.';
  throw new Problem('no-secret-key', `The scheduler has no key to seal secrets with. ${remedy}`);
}

/** Refuses what no variable can hold. */
function checkedSize(value: string): number {
  const bytes = Buffer.byteLength(value);
  if (bytes > MAX_SECRET_BYTES)
    throw new Problem(
      'too-large',
      `A secret may have ${MAX_SECRET_BYTES / 1024} KiB at most. Use a reference for more.`,
    );
  if (bytes === 0) throw new Problem('bad-request', 'The value is empty. Check where it came from.');
  if (/[\0\p{Cs}]/u.test(value))
    throw new Problem('bad-request', 'The value must be Unicode text without NUL. Encode other data, as in base64.');
  return bytes;
}
