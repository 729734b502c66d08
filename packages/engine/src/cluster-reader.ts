import type { AgentsAhead } from './agents-ahead.js';
import { Alarm } from './clock.js';
import { reportTrouble, type Context, type TermContext } from './context.js';
import { isRefusal } from './master-errors.js';
import { runInTurns } from './slices.js';

/** Redirects, quick retries and users who ask at the same time share one reading. */
const FRESH_MS = 1000;
/** A term that began with an old list reads a new one this soon, which is after its first offers. */
const OLD_LIST_MS = 2000;
/** Above this, the list is so long that reading it for a user or a daemon would hold up scheduling. */
const MAX_AGENTS_ON_DEMAND = 1000;
/** No event tells that a window was cancelled once its inverse offer has been accepted. */
const SCHEDULE_POLL_MS = 5000;
/** While offers are suppressed, no event tells a daemon of a new agent. */
const AGENT_POLL_MS = 5000;
/** Lets the rest of a burst of inverse offers arrive. */
const SCHEDULE_DELAY_MS = 200;
const AGENTS_PER_TURN = 200;

/** Reads what the event stream does not tell: the list of agents, and the maintenance schedule. */
export class ClusterReader {
  hasFailed = false;
  readonly #context: Context;
  readonly #term: TermContext;
  readonly #scheduleAlarm: Alarm;
  readonly #agentsAlarm: Alarm;
  #reading: Promise<void> | undefined;
  #readAtMs = -Infinity;
  #ahead: AgentsAhead | undefined;

  constructor(context: Context, term: TermContext, ahead: AgentsAhead | undefined) {
    this.#ahead = ahead;
    this.#context = context;
    this.#term = term;
    this.#scheduleAlarm = new Alarm(term.timers, () => void this.#readSchedule());
    this.#agentsAlarm = new Alarm(term.timers, () => void this.readAgents());
  }

  keepReading(): void {
    this.#term.timers.after(this.#context.settings.agentSyncIntervalMs, () => {
      void this.readAgents().then(() => this.keepReading());
    });
  }

  readAgents(): Promise<void> {
    return (this.#reading ??= this.#readAgents().finally(() => (this.#reading = undefined)));
  }

  /** A list that the standby kept is applied while the master answers SUBSCRIBE. Nothing is placed until it has been. */
  async readAgentsForSubscription(patienceMs: number): Promise<void> {
    if (this.#usableAhead?.isOld) void this.readAgents();
    else await this.#readAgentsIfStale(patienceMs);
  }

  async #readAgentsIfStale(patienceMs: number): Promise<void> {
    if (this.#context.clock.monotonicMs() <= this.#readAtMs + FRESH_MS) return;
    await this.#term.timers.within(patienceMs, this.readAgents());
  }

  async readAgentsForUser(): Promise<void> {
    const { planner, mayCall } = this.#term;
    if (mayCall() && planner.views.overview().agents <= MAX_AGENTS_ON_DEMAND) await this.#readAgentsIfStale(FRESH_MS);
  }

  readScheduleSoon(delayMs = SCHEDULE_DELAY_MS): void {
    this.#scheduleAlarm.ringWithin(delayMs, this.#context.clock.monotonicMs());
  }

  /** Call in every turn. */
  watch(): void {
    const { planner, mayCall } = this.#term;
    if (!this.#scheduleAlarm.isSet && planner.hasMaintenanceWindows) this.readScheduleSoon(SCHEDULE_POLL_MS);
    if (!this.#agentsAlarm.isSet && (planner.agentsToWatch ?? Infinity) <= MAX_AGENTS_ON_DEMAND && mayCall())
      this.#agentsAlarm.ringWithin(AGENT_POLL_MS, this.#context.clock.monotonicMs());
  }

  /** After a failure the last answer stands, and offers go on teaching the planner about agents. */
  async #readAgents(): Promise<void> {
    const ahead = this.#usableAhead;
    this.#ahead = undefined;
    const isOld = ahead?.isOld ?? false;
    const apply = this.#term.planner.beginAgentSync(isOld);
    const answer = await (ahead?.answer ?? this.#context.operator.getAgents()).catch((error: unknown) => {
      this.hasFailed = true;
      // Without a subscription, its own failure says the same.
      if (this.#term.mayCall()) reportTrouble(this.#context, 'agents', error);
    });
    if (!answer) return;
    this.hasFailed = false;
    if (!isOld) this.#readAtMs = this.#context.clock.monotonicMs();
    await runInTurns(
      this.#context.clock,
      apply(answer),
      (run) => this.#term.guard(run) ?? { done: true, value: undefined },
      AGENTS_PER_TURN,
    );
    if (isOld) this.#term.timers.after(OLD_LIST_MS, () => void this.readAgents());
    this.readScheduleSoon(0);
  }

  get #usableAhead(): AgentsAhead | undefined {
    const ahead = this.#ahead;
    return ahead && this.#context.clock.monotonicMs() <= ahead.usableUntilMs ? ahead : undefined;
  }

  /** If the master refuses the request, the schedule counts as empty. Each agent's next offer then gives its window. */
  async #readSchedule(): Promise<void> {
    const { planner, wake, guard } = this.#term;
    wake();
    const apply = planner.beginScheduleSync();
    const schedule = await this.#context.operator
      .getMaintenanceSchedule()
      .catch((error: unknown) => (isRefusal(error) ? {} : undefined));
    if (schedule) guard(() => apply(schedule));
    else wake();
  }
}
