import type { Logger } from 'pino';
import { messageOf } from '../errors.js';
import { loadSettings, type Invocation } from './settings/load.js';
import { changeSettings } from './settings/resolve.js';
import { loadApiSecrets, type ApiSecrets } from './settings/secrets.js';
import type { Settings } from './settings/table.js';

type Apply = (settings: Settings, secrets: ApiSecrets) => unknown;

/** Reads the settings again, and hands them out only if all of them are good. */
export class Reloader {
  readonly #invocation: Invocation;
  readonly #log: Logger;
  readonly #appliers: Apply[] = [];
  #settings: Settings;
  #hasFailed = false;
  #previous = Promise.resolve();

  constructor(invocation: Invocation, settings: Settings, log: Logger) {
    this.#invocation = invocation;
    this.#settings = settings;
    // With a level of its own: whoever sent the signal waits for the answer.
    this.#log = log.child({}, { level: 'info' });
  }

  get hasFailed(): boolean {
    return this.#hasFailed;
  }

  onReload(apply: Apply): void {
    this.#appliers.push(apply);
  }

  /** Never rejects. Reloads take turns. */
  reload(): Promise<void> {
    return (this.#previous = this.#previous.then(() => this.#reload()));
  }

  async #reload(): Promise<void> {
    try {
      const { settings, changed, needRestart } = changeSettings(this.#settings, await loadSettings(this.#invocation));
      const secrets = await loadApiSecrets(settings, this.#invocation.env);
      for (const apply of this.#appliers) await apply(settings, secrets);
      this.#settings = settings;
      this.#hasFailed = false;
      if (needRestart.length > 0) this.#log.warn({ settings: needRestart }, 'these changes need a restart');
      this.#log.info({ changed }, 'reloaded');
    } catch (error) {
      this.#hasFailed = true;
      this.#log.error({ cause: messageOf(error) }, 'not reloaded; the old settings stay in force');
    }
  }
}
