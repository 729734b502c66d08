// What this scheduler knows of the others that share its store, and what it tells them of itself.
import type { SchedulersView, SchedulerView } from '@paceline/api';
import type { Engine } from '@paceline/engine';
import { messageOf } from '@paceline/mesos/errors';
import type { Attendance, DurableStore } from '@paceline/store';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { agreementOf } from '../settings/agreement.js';
import { expiryOf } from '../settings/certificates.js';
import type { Reloader } from '../settings/reloader.js';
import { Marker, namesThatDiffer } from './comparison.js';

const CHECK_IN_MS = 1000;
/** The first leader of a new store makes the table within moments. */
const NO_TABLE_RETRY_MS = 200;

/** Other releases read this too, so it may only gain fields. */
const ENTRY = z.object({
  url: z.url(),
  version: z.string(),
  store: z.string(),
  startedAt: z.string(),
  certificateExpiresAt: z.string().optional(),
  isStopping: z.boolean(),
  publicKey: z.string(),
  /** By the public key of the scheduler that they are for. */
  marks: z.record(z.string(), z.record(z.string(), z.string())),
});
type Entry = z.infer<typeof ENTRY>;
type Member = Entry & { readonly leads: boolean };

/** The name under which the tokens are compared. No setting has it. */
const TOKENS = 'tokens';

export interface RosterParts {
  readonly store: Pick<DurableStore, 'place' | 'roster'>;
  readonly engine: Pick<Engine, 'status'>;
  readonly reloads: Pick<Reloader, 'current'>;
  readonly ownUrl: string;
}

export class Roster {
  readonly ownUrl: string;
  /** Those of the others that are not stopping, as last seen. They outlast a failure of the store. */
  peerUrls: readonly string[] = [];
  isStopping = false;

  readonly #parts: RosterParts;
  readonly #marker = new Marker();
  readonly #startedAt = new Date().toISOString();
  #seen: (Omit<Attendance, 'others'> & { readonly others: readonly Member[] }) | undefined;
  #problem: string | undefined;
  #checkingIn: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(parts: RosterParts) {
    this.#parts = parts;
    this.ownUrl = parts.ownUrl;
    void this.refresh();
  }

  /** Whether another scheduler leads or could. */
  get hasSuccessor(): boolean {
    return this.#seen?.others.some(({ isStopping }) => !isStopping) === true;
  }

  /** Undefined unless another scheduler leads. */
  get successorUrl(): string | undefined {
    return this.#seen?.leads ? undefined : this.#seen?.leaderUrl;
  }

  /** Never rejects. It also runs by itself, every second. */
  refresh(): Promise<void> {
    return (this.#checkingIn ??= this.#checkIn().finally(() => (this.#checkingIn = undefined)));
  }

  /** The leader comes first. Each is compared with it, or with this scheduler if none leads. */
  view(): SchedulersView {
    const { role, leaderUrl } = this.#parts.engine.status;
    const own = { ...this.#ownEntry(), leads: this.#seen?.leads ?? (role === 'leader' || role === 'loading') };
    const members = [own, ...(this.#seen?.others ?? [])].sort(
      (a, b) => Number(b.leads) - Number(a.leads) || a.url.localeCompare(b.url),
    );
    const reference = members.find(({ leads }) => leads) ?? own;
    return {
      leaderUrl: this.#seen ? this.#seen.leaderUrl : leaderUrl,
      problem: this.#problem,
      schedulers: members.map((member) => ({ ...viewOf(member, reference), isSelf: member === own })),
    };
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  async #checkIn(): Promise<void> {
    const { roster } = this.#parts.store;
    if (!roster) return;
    clearTimeout(this.#timer);
    let pauseMs = CHECK_IN_MS;
    try {
      const entry = this.#ownEntry();
      const attendance = await roster.checkIn(JSON.stringify(entry));
      const others = attendance?.others.flatMap(membersOf) ?? [];
      this.#seen = attendance && { ...attendance, others };
      this.#problem = undefined;
      this.peerUrls = others.flatMap(({ url, isStopping }) => (isStopping ? [] : new URL(url).origin));
      if (!attendance) pauseMs = NO_TABLE_RETRY_MS;
      // A newcomer waits for our marks.
      else if (others.some(({ publicKey }) => !Object.hasOwn(entry.marks, publicKey))) pauseMs = 0;
    } catch (error) {
      this.#seen = undefined;
      this.#problem = messageOf(error);
    }
    if (!this.#isClosed) this.#timer = setTimeout(() => void this.refresh(), pauseMs);
  }

  #ownEntry(): Entry {
    const { store, reloads } = this.#parts;
    const { settings, tokens } = agreementOf(reloads.current);
    const values = { ...settings, [TOKENS]: tokens };
    const chain = reloads.current.secrets.tls?.cert;
    const keys = this.#seen?.others.map(({ publicKey }) => publicKey) ?? [];
    return {
      url: this.ownUrl,
      version: manifest.version,
      store: store.place,
      startedAt: this.#startedAt,
      certificateExpiresAt: chain === undefined ? undefined : new Date(expiryOf(chain)).toISOString(),
      isStopping: this.isStopping,
      publicKey: this.#marker.publicKey,
      marks: Object.fromEntries(keys.map((key) => [key, this.#marker.markFor(key, values)])),
    };
  }
}

function membersOf({ entry, leads }: Attendance['others'][number]): Member[] {
  const { data } = ENTRY.safeParse(JSON.parse(entry));
  return data ? [{ ...data, leads }] : [];
}

function viewOf(member: Member, reference: Member): Omit<SchedulerView, 'isSelf'> {
  const { url, version, store, startedAt, certificateExpiresAt, isStopping, leads } = member;
  const differences = differencesOf(member, reference);
  const differentSettings = differences?.filter((name) => name !== TOKENS) ?? [];
  return {
    url,
    role: isStopping ? 'stopping' : leads ? 'leader' : 'standby',
    version,
    store,
    startedAt,
    certificateExpiresAt,
    versionAgrees: version === reference.version,
    settingsAgree: differences && differentSettings.length === 0,
    differentSettings,
    tokensAgree: differences && !differences.includes(TOKENS),
  };
}

/** Undefined until each has seen the other. */
function differencesOf(a: Member, b: Member): string[] | undefined {
  if (a === b) return [];
  const [ours, theirs] = [a.marks[b.publicKey], b.marks[a.publicKey]];
  return ours && theirs && namesThatDiffer(ours, theirs);
}
