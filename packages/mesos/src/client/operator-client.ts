import type { Agent } from 'undici';
import { MesosError, messageOf } from '../errors.js';
import { borrowLocator } from '../locate/locate-master.js';
import type { MasterLocator } from '../locate/locator.js';
import { decodeResponse } from '../wire/decode-response.js';
import { v1 } from '../wire/messages.js';
import { createConnector } from './connector.js';
import { Redirect, redirectLoop, refusal } from './failures.js';
import {
  createAgent,
  masterEndpoint,
  PROTOBUF,
  requestHeaders,
  SILENCES_PER_ANSWER,
  type ConnectionOptions,
} from './http.js';
import { post } from './post.js';
import { positiveInteger } from './tuning.js';

const { Call } = v1.master;
const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;
/** For the calls that list every task of the cluster. */
const MAX_TASK_LIST_BYTES = 1024 * 1024 * 1024;
/** The leader's own verdicts, which asking another master cannot change. */
const FINAL_CODES = new Set(['bad-request', 'unauthorized', 'forbidden', 'not-found']);

export interface OperatorClientOptions extends ConnectionOptions {
  /** An address for `locateMaster`, or a locator, which stays the caller's to close. */
  readonly master: MasterLocator | string;
  /** The longest silence from a master. A whole answer may take four times as long. Default 30 s. */
  readonly timeoutMs?: number | undefined;
}

/** The operator API of the leading master. */
export class OperatorClient {
  readonly #options: OperatorClientOptions;
  readonly #agent: Agent;
  readonly #timeoutMs: number;
  readonly #locator: MasterLocator;
  readonly #stopWatching: () => void;
  #leader: URL | undefined;
  #isClosed = false;

  constructor(options: OperatorClientOptions) {
    this.#options = options;
    this.#timeoutMs = positiveInteger('timeoutMs', options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    this.#locator = borrowLocator(options.master);
    this.#agent = createAgent(createConnector(options, this.#locator), this.#timeoutMs);
    this.#stopWatching = this.#locator.onChange(() => (this.#leader = undefined));
  }

  async getAgents(): Promise<v1.master.Response.GetAgents.$Properties> {
    return required((await this.call({ type: Call.Type.GET_AGENTS }))?.get_agents, 'GET_AGENTS');
  }

  async getFrameworks(): Promise<v1.master.Response.GetFrameworks.$Properties> {
    return required((await this.call({ type: Call.Type.GET_FRAMEWORKS }))?.get_frameworks, 'GET_FRAMEWORKS');
  }

  async getTasks(): Promise<v1.master.Response.GetTasks.$Properties> {
    return required((await this.call({ type: Call.Type.GET_TASKS }))?.get_tasks, 'GET_TASKS');
  }

  async getMaintenanceSchedule(): Promise<v1.maintenance.Schedule.$Properties> {
    const response = await this.call({ type: Call.Type.GET_MAINTENANCE_SCHEDULE });
    return required(response?.get_maintenance_schedule, 'GET_MAINTENANCE_SCHEDULE').schedule;
  }

  /** Tries each master in turn, but never repeats a change that may have landed. Undefined for an empty answer. */
  async call(call: v1.master.Call.$Properties): Promise<v1.master.Response | undefined> {
    const body = Call.encode(call).finish();
    const isRead = Call.Type[call.type ?? Call.Type.UNKNOWN].startsWith('GET_');
    const listsTasks = call.type === Call.Type.GET_TASKS || call.type === Call.Type.GET_STATE;
    let failure = new MesosError('no-leader', 'No master is known. Check that one is running.');
    for await (const url of this.#masters()) {
      if (this.#isClosed) throw new MesosError('closed', 'This client is closed. Make a new one.');
      try {
        return await this.#callLeader(url, body, listsTasks ? MAX_TASK_LIST_BYTES : MAX_ANSWER_BYTES);
      } catch (error) {
        if (!(error instanceof MesosError) || FINAL_CODES.has(error.code)) throw error;
        this.#leader = undefined;
        if (error.mayHaveLanded && !isRead) throw error;
        failure = error;
      }
    }
    throw failure;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stopWatching();
    await Promise.all([this.#agent.destroy(), this.#locator.close()]);
  }

  async *#masters(): AsyncGenerator<URL> {
    const leader = this.#leader;
    if (leader) yield leader;
    for (const master of await this.#locator.candidates()) {
      const url = masterEndpoint(master, '/api/v1', this.#options);
      if (url.href !== leader?.href) yield url;
    }
  }

  async #callLeader(first: URL, body: Uint8Array, maxBodyBytes: number): Promise<v1.master.Response | undefined> {
    const headers = requestHeaders(this.#options, PROTOBUF);
    const deadlineMs = this.#timeoutMs * SILENCES_PER_ANSWER;
    const visited: URL[] = [];
    for (let url = first; ;) {
      const answer = await post(this.#agent, { url, headers, body, deadlineMs, maxBodyBytes });
      if (answer.status === 200 || answer.status === 202) {
        this.#leader = url;
        return answer.body.length === 0 ? undefined : readAnswer(url, answer.body);
      }
      const error = refusal(url, answer);
      if (!(error instanceof Redirect)) throw error;
      visited.push(url);
      const loop = redirectLoop(visited, error.target);
      if (loop) throw loop;
      url = error.target;
    }
  }
}

async function readAnswer(url: URL, body: Buffer): Promise<v1.master.Response> {
  try {
    return await decodeResponse(body);
  } catch (cause) {
    const message = `The answer of ${url.origin} is unreadable (${messageOf(cause)}). Check that it is a Mesos master.`;
    throw new MesosError('protocol', message, { cause, mayHaveLanded: true });
  }
}

/** An empty answer must not pass for an empty cluster. */
function required<Part>(part: Part | null | undefined, callName: string): Part {
  if (part) return part;
  throw new MesosError('protocol', `The answer to ${callName} holds no result. Check that it is a Mesos master's.`);
}
