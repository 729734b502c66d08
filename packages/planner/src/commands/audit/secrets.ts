// What changes to secrets record, which is never a value.
import type { SecretView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { Change } from '../../records/log.js';
import { secretKeyOf } from '../../secrets/secret.js';
import type { SecretCommands } from '../secrets.js';
import type { Recorders } from './trail.js';

function changesOf(action: string, { pool, name, version }: SecretView): Change[] {
  return [{ action, object: secretKeyOf(pool, name), version, pools: [pool] }];
}

export const SECRET_RECORDERS: Recorders<keyof SecretCommands> = {
  setSecret: () => (secret) => changesOf('secret.set', secret),
  deleteSecret: () => (secret) => changesOf('secret.delete', secret),
  rekeySecrets:
    () =>
    ({ resealed, keyId }) => {
      const detail = `${counted(resealed, 'secret')}, with the key ${keyId}`;
      return resealed > 0 ? [{ action: 'secret.rekey', object: 'secrets', detail, pools: [] }] : [];
    },
};
