// Who the API lets in, as the settings and tokens of the moment say.
import { rm } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { DoorPolicy } from './api/door-policy.js';
import { localUserGate, openGate, ownerTokenGate, tokenGate, type Gate } from './api/gate.js';
import type { Token } from './api/tokens.js';
import { writeOwnerToken } from '../common/owner-token.js';
import type { Settings } from './settings/table.js';

export class Door {
  ownerTokenFile: string | undefined;
  readonly #address: AddressInfo;
  readonly #ownUrl: URL;
  #policy: DoorPolicy | undefined;
  #held: Promise<DoorPolicy> | undefined;
  #admitted: readonly Token[] | 'anyone' | 'owner' | undefined;

  constructor(address: AddressInfo, advertisedUrl: string) {
    this.#address = address;
    this.#ownUrl = new URL(advertisedUrl);
  }

  /** A promise while the door is held. */
  get policy(): DoorPolicy | Promise<DoorPolicy> {
    return this.#held ?? this.#current();
  }

  /** Resolves with whether it changed who may come in. */
  async configure(settings: Settings, tokens: readonly Token[]): Promise<boolean> {
    const admitted = tokens.length > 0 ? tokens : settings.allowAnonymous ? 'anyone' : 'owner';
    const isChange = !isDeepStrictEqual(admitted, this.#admitted);
    const names = ['localhost', hostname(), settings.listen.host, this.#ownUrl.hostname];
    this.#policy = {
      gate: isChange ? await this.#gateFor(admitted) : this.#current().gate,
      hasTokens: tokens.length > 0,
      hostnames: new Set(
        [...names, ...(settings.allowedHost ?? [])].map((name) => name.toLowerCase().replace(/\.$/, '')),
      ),
      ownOrigin: this.#ownUrl.origin,
      requestsPerSecond: settings.maxRequestsPerSecond,
    };
    this.#admitted = admitted;
    return isChange;
  }

  /** Refuses every token until the next `configure`. */
  distrustTokens(): void {
    const policy = this.#current();
    if (!policy.hasTokens) return;
    this.#policy = { ...policy, gate: tokenGate([]) };
    this.#admitted = undefined;
  }

  /** Requests wait for `work`, which must not reject, and are then judged by the policy that it leaves. */
  holdUntil(work: Promise<void>): void {
    const held: Promise<DoorPolicy> = work.then(() => {
      if (this.#held === held) this.#held = undefined;
      return this.policy;
    });
    this.#held = held;
  }

  async close(): Promise<void> {
    if (this.ownerTokenFile !== undefined) await rm(this.ownerTokenFile, { force: true });
  }

  #current(): DoorPolicy {
    if (!this.#policy) throw new Error('The door was used before it was configured.');
    return this.#policy;
  }

  async #gateFor(admitted: readonly Token[] | 'anyone' | 'owner'): Promise<Gate> {
    if (admitted === 'anyone') return openGate;
    if (admitted !== 'owner') return tokenGate(admitted);
    if (process.platform === 'linux') return localUserGate();
    const { secret, file } = await writeOwnerToken(this.#address.address, this.#address.port);
    this.ownerTokenFile = file;
    return ownerTokenGate(secret);
  }
}
