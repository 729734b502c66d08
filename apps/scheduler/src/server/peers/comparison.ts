// Lets two schedulers learn whether they hold the same values, through a store that others can read. Each pair of
// processes agrees on a key by Diffie-Hellman, and publishes only marks made with it. The key exists only in their
// memory, so nobody who reads the marks can test a guess at a token or a password.
import { createECDH, createHmac } from 'node:crypto';

/** By the name of the value. */
export type Marks = Readonly<Record<string, string>>;

const MARK_LENGTH = 16;

export class Marker {
  readonly #keys = createECDH('prime256v1');
  readonly publicKey = this.#keys.generateKeys('base64url');

  /** The process with that key makes the same marks for us, of the values that it has too. */
  markFor(publicKey: string, values: Readonly<Record<string, string>>): Marks {
    const key = this.#keys.computeSecret(publicKey, 'base64url');
    const markOf = (named: readonly string[]): string =>
      createHmac('sha256', key).update(JSON.stringify(named)).digest('base64url').slice(0, MARK_LENGTH);
    return Object.fromEntries(Object.entries(values).map((named) => [named[0], markOf(named)]));
  }
}

/** A name that only one side has belongs to another release, and is no difference. */
export function namesThatDiffer(ours: Marks, theirs: Marks): string[] {
  return Object.keys(ours).filter((name) => Object.hasOwn(theirs, name) && ours[name] !== theirs[name]);
}
