// What the engine reports, as log lines.
import type { CommittedStep, Lifecycle, Observer } from '@paceline/engine';
import type { SchedulerEvent, StatusReport, UpdateBatch } from '@paceline/mesos/codec';
import type { Logger } from 'pino';
import { LogBudget } from './log-budget.js';

type Trouble = Extract<Lifecycle, { type: 'trouble' }>;

const LINES_PER_SECOND = 100;
const TROUBLE_LINES = 3;
const TROUBLE_WINDOW_MS = 10_000;
const MAX_MESSAGE_LENGTH = 1000;

const TROUBLE_MESSAGES: Record<Trouble['with'], string> = {
  subscribe: 'cannot subscribe to Mesos; trying again. Check --master, and that a master runs there',
  agents: 'cannot read the list of agents; the last one stands',
  frameworks: 'the master does not say whether it has a framework of this name, so a new one is registered',
  tasks:
    "cannot list the master's tasks, so successes since the backup would run again and adopted tasks have no ports. " +
    'Allow GET_TASKS and restart the scheduler before you confirm',
  store: 'the store failed; nothing is launched or acknowledged until it works again',
  builder: 'a batch of tasks was not built; they will be placed again',
  call: 'a call to Mesos failed',
};

/** Each kind of line has a budget of its own, so that a storm of one cannot hide another. */
export class EngineLog implements Observer {
  readonly #log: Logger;
  readonly #budgets: LogBudget[] = [];
  readonly #updates = this.#budget('task updates');
  readonly #failures = this.#budget('task failures');
  readonly #reconciled = this.#budget('reconciliation answers', 'debug');
  readonly #losses = this.#budget('lost agents and executors');
  readonly #messages = this.#budget('executor messages');
  readonly #jobs = this.#budget('job changes');
  readonly #warnings = this.#budget('warnings');
  readonly #troubles = new Map<Trouble['with'], LogBudget>();

  constructor(log: Logger) {
    this.#log = log;
  }

  onMasterEvent(event: SchedulerEvent): void {
    if (event.type === 'agent-lost' && this.#losses.admits()) {
      this.#log.warn({ agent: event.agentId }, 'agent lost');
    } else if (event.type === 'executor-lost' && event.waitStatus !== 0 && this.#losses.admits()) {
      // Every pod's executor ends with status 0, and that is no loss.
      const { agentId: agent, executorId: executor, waitStatus } = event;
      this.#log.warn({ agent, executor, waitStatus }, 'executor lost');
    } else if (event.type === 'message' && this.#messages.admits()) {
      this.#log.info(
        { agent: event.agentId, executor: event.executorId, bytes: event.data.length },
        'executor message',
      );
    }
  }

  onUpdates(updates: UpdateBatch): void {
    updates.reports.forEach((report, index) => this.#logUpdate(report, updates, index));
  }

  onCommitted({ notices }: CommittedStep): void {
    for (const notice of notices) {
      if (notice.type === 'fleet') this.#log.info({ status: notice.status }, 'fleet changed');
      else if (notice.type === 'job' && this.#jobs.admits()) {
        const { job, status, condition, version } = notice;
        this.#log.info({ job, status, condition, version }, 'job changed');
      } else if (notice.type === 'warning' && this.#warnings.admits()) {
        this.#log.warn({ code: notice.code }, notice.message);
      }
    }
  }

  onLifecycle(event: Lifecycle): void {
    if (event.type === 'trouble') this.#logTrouble(event);
    else {
      const { type, ...fields } = event;
      this.#log['cause' in event ? 'warn' : 'info'](fields, type.replace('-', ' '));
    }
  }

  /** Says what was left out of the last moments. */
  flush(): void {
    for (const budget of this.#budgets) budget.endWindow();
  }

  #logUpdate({ state, source, reason, message, healthy }: StatusReport, updates: UpdateBatch, index: number): void {
    let level: 'debug' | 'info' | 'warn' = 'info';
    let budget = this.#updates;
    if (reason === 'REASON_RECONCILIATION') {
      level = 'debug';
      budget = this.#reconciled;
    } else if (state === 'TASK_FAILED' || state === 'TASK_ERROR') {
      level = 'warn';
      budget = this.#failures;
    }
    if (!budget.admits()) return;
    const task = updates.at(index).taskId;
    const fields = { task, state, source, reason, healthy, message: message?.slice(0, MAX_MESSAGE_LENGTH) };
    this.#log[level](fields, 'task update');
  }

  #logTrouble({ with: part, cause }: Trouble): void {
    const budget =
      this.#troubles.get(part) ?? this.#budget(`${part} failures`, 'warn', TROUBLE_LINES, TROUBLE_WINDOW_MS);
    this.#troubles.set(part, budget);
    const level = ['subscribe', 'store', 'tasks'].includes(part) ? 'error' : 'warn';
    if (budget.admits()) this.#log[level]({ cause }, TROUBLE_MESSAGES[part]);
  }

  #budget(of: string, level: 'debug' | 'info' | 'warn' = 'info', lines = LINES_PER_SECOND, windowMs = 1000): LogBudget {
    const budget = new LogBudget(lines, windowMs, (leftOut) => this.#log[level]({ of, leftOut }, 'lines left out'));
    this.#budgets.push(budget);
    return budget;
  }
}
