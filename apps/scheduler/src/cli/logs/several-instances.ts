// Prints the output of several instances: one after another, or side by side when they are followed.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, MAX_LOGS_PER_PAGE, type Client, type InstanceLog } from '@paceline/api';
import { counted } from '@paceline/text';
import { EXIT, UserError } from '../../common/errors.js';
import { drained, printError } from '../../common/output.js';
import { OUTAGE_LIMIT_MS, persist } from '../client/wait.js';
import { MarkedLines } from './marked-lines.js';
import { firstPartQuery, FOLLOW_POLL_MS, partsFrom, type LogPart, type ReadOptions } from './parts.js';

type Unreadable = Extract<InstanceLog, { problem: object }>;

const REQUESTS_AT_ONCE = 8;

export class SeveralInstances {
  readonly #client: Client;
  readonly #name: string;
  readonly #options: ReadOptions & { readonly json?: boolean };
  readonly #noted = new Set<string>();
  /** The requests that wait for one of those under way to end. */
  readonly #queued: (() => void)[] = [];
  #underWay = 0;
  #hasAsked = false;

  constructor(client: Client, name: string, options: ReadOptions & { readonly json?: boolean }) {
    this.#client = client;
    this.#name = name;
    this.#options = options;
  }

  /** `list` is as the API takes it, or undefined for all. An instance that cannot be read sets the exit code. */
  async print(list: string | undefined): Promise<void> {
    const printing: Promise<void>[] = [];
    let withoutTask = 0;
    let found = 0;
    for await (const log of this.#onceStarted(list)) {
      found++;
      if (!('problem' in log)) {
        printing.push(this.#printTask(log));
        if (!this.#options.follow) await printing.pop();
      } else if (list === undefined && log.problem.code === 'task-not-found') withoutTask++;
      else this.#fail(log.problem.detail, log.problem.code === 'agent-unavailable');
    }
    await Promise.all(printing);

    if (found === 0) throw new UserError(`${this.#name} has no instance${list === undefined ? '' : ` among ${list}`}.`);
    if (withoutTask === 0) return;
    const task = this.#options.previous ? 'earlier task' : 'task';
    const message = `There is no ${task} to read for ${withoutTask} of ${counted(found, 'instance')}.`;
    if (withoutTask === found) throw new UserError(message);
    printError([message]);
  }

  /** The first part of each instance's output. With --follow, those that may yet have one come when they do. */
  async *#onceStarted(list: string | undefined): AsyncGenerator<InstanceLog> {
    const { follow, previous } = this.#options;
    const isAwaited = (log: InstanceLog): log is Unreadable =>
      'problem' in log && follow === true && !previous && !log.ended;
    for (let [lists, round] = [[list], 0]; lists.length > 0; round++) {
      if (round > 0) await sleep(FOLLOW_POLL_MS);
      const awaited: number[] = [];
      for (const instances of lists) {
        for await (const log of this.#firstParts(instances)) {
          if (!isAwaited(log)) yield log;
          else {
            awaited.push(log.instance);
            if (log.problem.code === 'agent-unavailable') this.#note(`${log.problem.detail} Trying again.`);
          }
        }
      }
      if (round === 0 && awaited.length > 0)
        this.#note(`Waiting for output from ${counted(awaited.length, 'instance')}.`);
      for (lists = []; awaited.length > 0;) lists.push(awaited.splice(0, MAX_LOGS_PER_PAGE).join(','));
    }
  }

  async *#firstParts(instance: string | undefined): AsyncGenerator<InstanceLog> {
    let after: string | undefined;
    do {
      const query = { ...firstPartQuery(this.#options), instance, after };
      const page = await this.#ask(() => this.#client.call('listLogs', { name: this.#name, query }));
      yield* page.items;
      after = page.next;
    } while (after !== undefined);
  }

  async #printTask(first: LogPart & { instance: number }): Promise<void> {
    const lines = new MarkedLines(first.instance, first.taskId, this.#options.json === true);
    const parts = partsFrom(first, this.#options, (query) =>
      this.#ask(() => this.#client.call('readLog', { name: this.#name, query })),
    );
    try {
      for await (const { offset, bytes } of parts) lines.add(offset, bytes);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.#fail(error.message, error.mayPass);
    }
    lines.flush();
  }

  /** With --follow, it outlasts a scheduler or an agent that is away, and holds up no other request between attempts. */
  #ask<Result>(request: () => Promise<Result>): Promise<Result> {
    // The first request has only the client's own patience, since there may be no scheduler.
    const limitMs = this.#options.follow && this.#hasAsked ? OUTAGE_LIMIT_MS : 0;
    this.#hasAsked = true;
    return persist(
      () => this.#inTurn(request),
      limitMs,
      (line) => this.#note(line),
    );
  }

  async #inTurn<Result>(request: () => Promise<Result>): Promise<Result> {
    if (this.#underWay < REQUESTS_AT_ONCE) this.#underWay++;
    else await new Promise<void>((resolve) => this.#queued.push(resolve));
    try {
      await drained();
      return await request();
    } finally {
      const next = this.#queued.shift();
      if (next) next();
      else this.#underWay--;
    }
  }

  #fail(message: string, isOutOfReach: boolean): void {
    this.#note(`error: ${message}`);
    process.exitCode = isOutOfReach ? EXIT.unreachable : (process.exitCode ?? EXIT.refused);
  }

  /** Each line once, since many instances may meet the same trouble, and meet it again. */
  #note(line: string): void {
    if (!this.#noted.has(line)) printError([line]);
    this.#noted.add(line);
  }
}
