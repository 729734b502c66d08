import { messageOf } from '@paceline/mesos/errors';
import type { Logger } from 'pino';
import { checkReload, type Configuration } from './reload-checks.js';
import { loadSettings, type Invocation } from './load.js';
import { changeSettings } from './resolve.js';
import { loadApiSecrets, loadTokens, type ApiSecrets } from './secrets.js';
import type { Settings } from './table.js';

type Apply = (settings: Settings, secrets: ApiSecrets) => unknown;

/** Reads the settings again, and hands them out only if all of them are good. */
export class Reloader {
  hasFailed = false;
  readonly #invocation: Invocation;
  readonly #log: Logger;
  readonly #appliers: Apply[] = [];
  #current: Configuration;
  #previous = Promise.resolve();

  constructor(invocation: Invocation, current: Configuration, log: Logger) {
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

  /** Never rejects. Reloads take turns. */
  reload(): Promise<void> {
    return this.#inTurn(() => this.#reload(), 'not reloaded; the old settings stay in force');
  }

  /** Takes the tokens alone, so that a fault in another setting cannot keep a revoked one alive. Never rejects. */
  rereadTokens(apply: Apply, onFailure: () => void): Promise<void> {
    const failure = 'tokens not reread; none is accepted until a reload succeeds';
    return this.#inTurn(() => this.#rereadTokens(apply), failure, onFailure);
  }

  #inTurn(work: () => Promise<void>, failure: string, onFailure?: () => void): Promise<void> {
    return (this.#previous = this.#previous.then(work).catch((error: unknown) => {
      onFailure?.();
      this.hasFailed = true;
      this.#log.error({ cause: messageOf(error) }, failure);
    }));
  }

  async #reload(): Promise<void> {
    const wanted = await loadSettings(this.#invocation);
    const { settings, changed, needRestart } = changeSettings(this.#current.settings, wanted);
    const secrets = await loadApiSecrets(settings, this.#invocation.env);
    checkReload(this.#current, { settings, secrets }, Date.now());
    for (const apply of this.#appliers) await apply(settings, secrets);
    this.#current = { settings, secrets };
    this.hasFailed = false;
    if (needRestart.length > 0) this.#log.warn({ settings: needRestart }, 'these changes need a restart');
    this.#log.info({ changed }, 'reloaded');
  }

  async #rereadTokens(apply: Apply): Promise<void> {
    const current = this.#current;
    // The configuration may name another file by now.
    const wanted = await loadSettings(this.#invocation).catch(() => current.settings);
    const settings = { ...current.settings, tokensFile: wanted.tokensFile ?? current.settings.tokensFile };
    const secrets = { ...current.secrets, tokens: await loadTokens(settings, this.#invocation.env) };
    await apply(settings, secrets);
    this.#current = { settings, secrets };
  }
}
