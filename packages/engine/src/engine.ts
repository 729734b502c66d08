import type { Author, Commands, Sliced, Views } from '@paceline/planner';
import { StandbyAgents } from './agents-ahead.js';
import { Timers } from './clock.js';
import { reportTrouble, type Context, type EngineOptions } from './context.js';
import { newCounters } from './counters.js';
import { Lease } from './lease.js';
import { Loader } from './loading.js';
import type { Counters } from './metrics.js';
import { StoreError } from './ports.js';
import { Unavailable, type EngineStatus } from './reports.js';
import type { EngineSettings } from './settings.js';
import { runInTurns } from './slices.js';
import { BrokenChange, Term } from './term.js';

const STANDBY_POLL_MS = 50;
const STORE_RETRY_MS = 1000;
const RELEASE_PATIENCE_MS = 2000;
/** The author of a change that no caller has asked for. */
const ITSELF: Author = { actor: 'scheduler', address: 'local' };

/** Competes for the lease, and runs one term of leadership after another. */
export class Engine {
  readonly #context: Context;
  readonly #timers: Timers;
  readonly #agents: StandbyAgents;
  readonly #loader: Loader;
  #term: Term | undefined;
  /** The status between terms. */
  #idle: EngineStatus = { role: 'standby', leaderUrl: undefined, subscribed: false, problem: 'Starting.' };
  #running: Promise<void> | undefined;
  #isStopping = false;

  constructor(options: EngineOptions) {
    this.#context = { ...options, observer: options.observer ?? {}, counters: newCounters() };
    this.#timers = new Timers(options.clock);
    this.#agents = new StandbyAgents(this.#context);
    this.#loader = new Loader(this.#context, this.#agents);
  }

  get status(): EngineStatus {
    const term = this.#term;
    return term
      ? {
          role: 'leader',
          leaderUrl: this.#context.ownUrl,
          subscribed: term.isSubscribed,
          problem: this.#isStopping ? 'The scheduler is stopping.' : (term.problem ?? this.#context.store.problem),
        }
      : this.#idle;
  }

  get counters(): Readonly<Counters> {
    return this.#context.counters;
  }

  /** For metrics and status only: what they show may not be durable yet. Undefined unless leading. */
  get views(): Views | undefined {
    return this.#term?.planner.views;
  }

  /** Resolves after `stop`. Rejects with a `FatalError`, or a `StoreError` that will not pass. */
  run(): Promise<void> {
    return (this.#running ??= this.#runTerms());
  }

  /** Finishes what is under way, releases the lease, and leaves the tasks running. */
  stop(): void {
    this.#isStopping = true;
    this.#timers.close();
    this.#term?.drain();
  }

  configure(settings: EngineSettings): void {
    this.#context.settings = settings;
    this.#term?.wake();
    this.#term?.planner.configure(settings);
  }

  /** Answers once everything that the answer shows is durable. */
  async read<Answer>(ask: (views: Views) => Answer): Promise<Answer> {
    return this.#leadingTerm().consult(({ views }) => ask(views));
  }

  /** The same, for a question whose cost grows with a job. Other work goes on between its turns. */
  async readInSlices<Answer>(ask: (views: Views) => Sliced<Answer>): Promise<Answer> {
    const term = this.#leadingTerm();
    return runInTurns(this.#context.clock, ask(term.planner.views), (run) => term.consult(run));
  }

  /** Reads the master's list of agents, if that is cheap and ours is not fresh. It waits a second at most. */
  async refreshAgents(): Promise<void> {
    await this.#term?.refreshAgents();
  }

  /** Shows in the fleet's view and in `why`, until the fleet's status changes or the term ends. */
  noteFleetFailure(message: string): void {
    this.#term?.wake();
    this.#term?.planner.noteFleetFailure(message);
  }

  /** Answers once the change is durable, together with its audit record in the author's name. */
  async change<Answer>(ask: (commands: Commands) => Answer, author: Author = ITSELF): Promise<Answer> {
    return this.#leadingTerm().change(({ commandsFor }) => ask(commandsFor(author)));
  }

  #leadingTerm(): Term {
    if (!this.#term) throw new Unavailable('not-leader', this.#idle.problem ?? 'This scheduler does not lead.');
    return this.#term;
  }

  async #runTerms(): Promise<void> {
    const { store, clock } = this.#context;
    try {
      while (!this.#isStopping) await this.#timers.sleep(await this.#tryToLead());
    } finally {
      this.#loader.drop();
      this.#setIdle('stopped', 'The scheduler has stopped.');
      // If the store cannot be told, the lease lapses by itself.
      await new Timers(clock).within(RELEASE_PATIENCE_MS, store.releaseLease());
    }
  }

  /** Returns how long to wait before the next try. */
  async #tryToLead(): Promise<number> {
    const { store, clock, ownUrl, observer } = this.#context;
    try {
      const askedAtMs = clock.monotonicMs();
      const answer = await store.acquireLease(ownUrl);
      if (answer.leading) {
        await this.#lead(new Lease(this.#context, answer.leaseMs, askedAtMs), answer.revision);
        return 0;
      }
      const { leaderUrl, revision } = answer;
      this.#loader.loadAhead(revision);
      if (revision === undefined) this.#agents.readIfDue();
      if (leaderUrl !== this.#idle.leaderUrl) observer.onLifecycle?.({ type: 'standby', leaderUrl });
      this.#setIdle('standby', 'Another scheduler leads.', leaderUrl);
      return STANDBY_POLL_MS;
    } catch (error) {
      if (!(error instanceof StoreError) || (error.code !== 'unavailable' && error.code !== 'lease-lost')) throw error;
      if (error.code === 'unavailable' && error.message !== this.#idle.problem)
        reportTrouble(this.#context, 'store', error);
      this.#setIdle('standby', error.message);
      return error.code === 'unavailable' ? STORE_RETRY_MS : STANDBY_POLL_MS;
    }
  }

  /** Throws whatever ended the term, unless that was `stop`. */
  async #lead(lease: Lease, revision: string | undefined): Promise<void> {
    const { clock, observer } = this.#context;
    const renewals = new Timers(clock);
    this.#setIdle('loading', 'Loading the store.');
    lease.keep(renewals, () =>
      this.#term?.end(new StoreError('lease-lost', 'The lease could not be renewed in time.')),
    );
    try {
      const { planner, agents } = await this.#loader.load(revision);
      this.#agents.forget();
      // The settings may have changed since loading began.
      planner.configure(this.#context.settings);
      if (!lease.isValid) throw new StoreError('lease-lost', 'The lease lapsed while the store was loading.');
      if (this.#isStopping) return;
      this.#term = new Term(this.#context, lease, planner, agents);
      observer.onLifecycle?.({ type: 'leading' });
      const term = this.#term;
      const cause = await term.ended;
      if (!cause) return;
      observer.onLifecycle?.({ type: 'term-ended', cause: cause.message });
      if (!(cause instanceof BrokenChange)) throw cause;
      // The next term must load what that commit wrote.
      await term.lastCommit;
    } finally {
      this.#term = undefined;
      renewals.close();
    }
  }

  #setIdle(role: EngineStatus['role'], problem: string, leaderUrl?: string): void {
    this.#idle = { role, leaderUrl, subscribed: false, problem };
  }
}
