// Seals and opens secrets' values.
import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createSecretKey,
  randomBytes,
  type KeyObject,
} from 'node:crypto';
import type { Sealed, SealedSecret, SecretKeys, SecretPlace } from '@paceline/planner';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface SecretKey {
  readonly id: string;
  /** 32 of them. */
  readonly bytes: Uint8Array;
}

/** The scheduler's keys. The first seals, and each opens what it has sealed. */
export class Keyring implements SecretKeys {
  readonly ids: readonly string[];
  readonly #keys: ReadonlyMap<string, KeyObject>;
  readonly #opened = new WeakMap<SealedSecret, string | undefined>();

  constructor(keys: readonly SecretKey[] = []) {
    this.ids = keys.map(({ id }) => id);
    this.#keys = new Map(keys.map(({ id, bytes }) => [id, createSecretKey(bytes)]));
  }

  /** Equal for the same keys in the same order. */
  digest(): string {
    const hash = createHash('sha256');
    for (const [id, key] of this.#keys) hash.update(`${id}:`).update(key.export());
    return hash.digest('hex');
  }

  seal(place: SecretPlace, value: string): Sealed {
    const [first] = this.#keys;
    if (!first) throw new Error('There is no key to seal with.');
    const [keyId, key] = first;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, key, nonce).setAAD(associatedDataOf(place));
    const parts = [nonce, cipher.update(value, 'utf8'), cipher.final(), cipher.getAuthTag()];
    return { keyId, data: Buffer.concat(parts).toString('base64') };
  }

  /** Undefined if its key is missing or wrong, or if it was changed or moved. */
  open(secret: SealedSecret): string | undefined {
    if (!this.#opened.has(secret)) this.#opened.set(secret, this.#decrypt(secret));
    return this.#opened.get(secret);
  }

  opens(secret: SealedSecret): boolean {
    return this.open(secret) !== undefined;
  }

  /** The same value under the first key. */
  reseal(secret: SealedSecret): Sealed | undefined {
    const value = this.open(secret);
    return value === undefined ? undefined : this.seal(secret, value);
  }

  #decrypt(secret: SealedSecret): string | undefined {
    const key = this.#keys.get(secret.keyId);
    if (!key) return undefined;
    try {
      const bytes = Buffer.from(secret.data, 'base64');
      const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAAD(associatedDataOf(secret)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }
}

function associatedDataOf({ pool, name, version }: SecretPlace): Buffer {
  return Buffer.from(JSON.stringify([pool, name, version]));
}
