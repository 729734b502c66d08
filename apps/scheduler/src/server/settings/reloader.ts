import type { Answer } from '@paceline/api';
import { messageOf } from '@paceline/mesos/errors';
import type { Logger } from 'pino';
import { UserError } from '../../common/errors.js';
import { factsOf } from './certificates.js';
import { loadSettings, type Invocation } from './load.js';
import { checkReload, type Configuration } from './reload-checks.js';
import { changeSettings } from './resolve.js';
import { peerChanges, tokenChanges } from './secret-changes.js';
import { loadApiSecrets, loadPeerSecrets, loadTokens, PEERS, type ApiSecrets, type PeerSecrets } from './secrets.js';
import { SETTING_NAMES, type SettingName, type Settings } from './table.js';

type Apply = (settings: Settings, secrets: ApiSecrets) => unknown;
type Report = Answer<'reloadSettings'>;

/** Reads the settings again, and hands them out only if all of them are good. */
export class Reloader {
  hasFailed = false;
  /** They are taken only at the start. */
  readonly peers: PeerSecrets;
  readonly #invocation: Invocation;
  readonly #log: Logger;
  readonly #appliers: Apply[] = [];
  #current: Configuration;
  #previous: Promise<unknown> = Promise.resolve();

  constructor(invocation: Invocation, { peers, ...current }: Configuration & { peers: PeerSecrets }, log: Logger) {
    this.peers = peers;
    this.#invocation = invocation;
    this.#current = current;
    // With a level of its own: whoever sent the signal waits for the answer.
    this.#log = log.child({}, { level: 'info' });
  }

  /** What is in force. */
  get current(): Configuration {
    return this.#current;
  }

  onReload(apply: Apply): void {
    this.#appliers.push(apply);
  }

  /** For a signal, whose sender reads the outcome in the log. Never rejects. */
  async reload(): Promise<void> {
    await this.reloadAndReport().catch(() => undefined);
  }

  /** Rejects with the reason if the new settings are refused. Reloads take turns. */
  async reloadAndReport(): Promise<Report> {
    try {
      return await this.#inTurn(() => this.#reload(), 'not reloaded; the old settings stay in force');
    } catch (error) {
      throw new UserError(`The new settings were refused, and the old ones stay in force.\n${messageOf(error)}`);
    }
  }

  /** Takes the tokens alone, so that a fault in another setting cannot keep a revoked one alive. Never rejects. */
  rereadTokens(apply: Apply, onFailure: () => void): Promise<void> {
    const failure = 'tokens not reread; none is accepted until a reload succeeds';
    return this.#inTurn(() => this.#rereadTokens(apply), failure, onFailure).catch(() => undefined);
  }

  #inTurn<Result>(work: () => Promise<Result>, failure: string, onFailure?: () => void): Promise<Result> {
    const result = this.#previous.then(work);
    this.#previous = result.catch((error: unknown) => {
      onFailure?.();
      this.hasFailed = true;
      this.#log.error({ cause: messageOf(error) }, failure);
    });
    return result;
  }

  async #reload(): Promise<Report> {
    const before = this.#current;
    const wanted = await loadSettings(this.#invocation);
    const { settings, ...names } = changeSettings(before.settings, wanted);
    const secrets = await loadApiSecrets(settings, this.#invocation.env);
    checkReload(before, { settings, secrets }, Date.now());
    const needRestart = inOrder([...names.needRestart, ...(await this.#changedPeerFiles())]);
    for (const apply of this.#appliers) await apply(settings, secrets);
    this.#current = { settings, secrets };
    this.hasFailed = false;

    const tokens = tokenChanges(before.secrets.tokens, secrets.tokens);
    const certificate =
      secrets.tls && secrets.tls.cert !== before.secrets.tls?.cert ? factsOf(secrets.tls.cert) : undefined;
    const hasNewKey = secrets.tls?.key !== before.secrets.tls?.key;
    const changed = inOrder([
      ...names.changed,
      tokens && 'tokensFile',
      certificate && 'tlsCert',
      hasNewKey && 'tlsKey',
      secrets.keyring.digest() !== before.secrets.keyring.digest() && 'secretKeysFile',
    ]);
    if (needRestart.length > 0) this.#log.warn({ settings: needRestart }, 'these changes need a restart');
    this.#log.info({ changed, tokens, certificate }, 'reloaded');
    return { changed, needRestart, tokens, certificate };
  }

  /** A reload does not use these files, so one that cannot be read does not stop it. */
  async #changedPeerFiles(): Promise<SettingName[]> {
    const changes = PEERS.map(async (peer) => {
      const now = await loadPeerSecrets(peer, this.#current.settings, this.#invocation.env).catch(() => undefined);
      return now ? peerChanges(peer, this.peers[peer], now) : [];
    });
    return (await Promise.all(changes)).flat();
  }

  async #rereadTokens(apply: Apply): Promise<void> {
    const current = this.#current;
    // The configuration may name another file by now.
    const wanted = await loadSettings(this.#invocation).catch(() => current.settings);
    const settings = { ...current.settings, tokensFile: wanted.tokensFile ?? current.settings.tokensFile };
    const secrets = { ...current.secrets, tokens: await loadTokens(settings, this.#invocation.env) };
    await apply(settings, secrets);
    this.#current = { settings, secrets };
    const tokens = tokenChanges(current.secrets.tokens, secrets.tokens);
    if (tokens) this.#log.info({ tokens }, 'tokens reread');
  }
}

/** Each once, as the table has them. */
function inOrder(names: readonly (SettingName | false | undefined)[]): SettingName[] {
  return SETTING_NAMES.filter((name) => names.includes(name));
}
