// What is stored of secrets. The planner never holds a key or a value in clear.

export interface Sealed {
  readonly keyId: string;
  /** The nonce, the ciphertext and the tag, in base64. */
  readonly data: string;
}

/** What a value is sealed for. It opens nowhere else. */
export interface SecretPlace {
  readonly pool: string;
  readonly name: string;
  readonly version: number;
}

export type SealedSecret = Sealed & SecretPlace;

export interface SecretValueRecord extends Sealed {
  readonly version: number;
  /** Its size in clear. */
  readonly bytes: number;
  /** The tasks from this run on were given it. */
  readonly firstRun: number;
  /** Set once it was replaced or deleted. It is then kept only to be removed from Mesos' messages. */
  readonly retired?: { readonly belowRun: number; readonly atMs: number } | undefined;
}

/** It outlasts the secret's deletion, so that no version comes twice under one name. */
export interface SecretRecord extends SecretPlace {
  readonly actor: string;
  readonly updatedAtMs: number;
  /** Oldest first. The secret exists if the last is not retired. */
  readonly values: readonly SecretValueRecord[];
}

/** All that the planner may ask of the scheduler's keys. */
export interface SecretKeys {
  readonly ids: readonly string[];
  opens(secret: SealedSecret): boolean;
}
