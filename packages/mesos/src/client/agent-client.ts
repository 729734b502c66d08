import type { Agent } from 'undici';
import { MesosError } from '../errors.js';
import { isLoopback, parseHttpAddress } from '../locate/address.js';
import { createConnector } from './connector.js';
import { refusal } from './failures.js';
import { asksForTls, createAgent, requestHeaders, SILENCES_PER_ANSWER, type ConnectionOptions } from './http.js';
import { post } from './post.js';
import { positiveInteger } from './tuning.js';

const DEFAULT_TIMEOUT_MS = 10_000;
const AGENT_PORT = 5051;
/** An agent sends at most 16 memory pages, which is 1 MiB where a page has 64 KiB, in base64. */
const MAX_ANSWER_BYTES = 4 * 1024 * 1024;

/** `credentials` are taken for the master's, so they go to an agent only over TLS or on loopback. */
export interface AgentClientOptions extends ConnectionOptions {
  /** The agents' own, sent in place of `credentials`, with or without TLS. */
  readonly agentCredentials?: ConnectionOptions['credentials'];
  /** What agents speak. Offers always say `http`, so the default is `https` with certificates or a master that has TLS. */
  readonly scheme?: 'http' | 'https' | undefined;
  /** Asked for each request. */
  readonly isMasterOverTls?: (() => boolean) | undefined;
  /** The longest silence from an agent. A whole answer may take four times as long. Default 10 s. */
  readonly timeoutMs?: number | undefined;
}

export interface SandboxFileRequest {
  /** Such as `http://agent-7:5051`. */
  readonly agentUrl: string;
  readonly frameworkId: string;
  /** The task's id, unless it has a custom executor. */
  readonly executorId: string;
  /** A path inside the sandbox, such as `stdout`. */
  readonly file: string;
  readonly offset: number;
  readonly length: number;
}

export interface SandboxFilePart {
  /** Of the whole file. */
  readonly size: number;
  /** At most 16 memory pages, whatever was asked for. It may end inside a character. */
  readonly data: Buffer;
}

/** Reads tasks' output from their agents. */
export class AgentClient {
  readonly #agent: Agent;
  readonly #timeoutMs: number;
  readonly #options: AgentClientOptions;

  constructor(options: AgentClientOptions = {}) {
    this.#timeoutMs = positiveInteger('timeoutMs', options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    this.#agent = createAgent(createConnector(options), this.#timeoutMs);
    this.#options = options;
  }

  async readSandboxFile(request: SandboxFileRequest): Promise<SandboxFilePart> {
    const { agentUrl, offset, length } = request;
    if (![offset, length].every((bytes) => Number.isSafeInteger(bytes) && bytes >= 0)) {
      throw new MesosError('bad-request', 'The offset and the length must be whole numbers of bytes, 0 or more.');
    }
    const url = this.#endpoint(agentUrl);
    const isPrivate = url.protocol === 'https:' || isLoopback(url.hostname);
    const credentials = this.#options.agentCredentials ?? (isPrivate ? this.#options.credentials : undefined);
    const headers = requestHeaders({ credentials }, 'application/json');
    const call = { type: 'READ_FILE', read_file: { path: sandboxPath(request), offset, length } };
    const answer = await post(this.#agent, {
      url,
      headers,
      body: Buffer.from(JSON.stringify(call)),
      deadlineMs: this.#timeoutMs * SILENCES_PER_ANSWER,
      maxBodyBytes: MAX_ANSWER_BYTES,
    });
    if (answer.status === 404) {
      const message = `The agent at ${url.origin} has no such file. The task may not have started, or its sandbox is gone.`;
      throw new MesosError('not-found', message);
    }
    if (answer.status === 401 && !credentials && this.#options.credentials) {
      const message = `The agent at ${url.origin} asks for credentials, and the master's are not sent to it without TLS.`;
      throw new MesosError('unauthorized', message);
    }
    if (answer.status !== 200) throw refusal(url, answer);
    return decodeFilePart(url, answer.body);
  }

  async close(): Promise<void> {
    await this.#agent.destroy();
  }

  #endpoint(agentUrl: string): URL {
    const { scheme, isMasterOverTls } = this.#options;
    const url = new URL(`${parseHttpAddress(agentUrl, AGENT_PORT)}/api/v1`);
    const needsTls = scheme === undefined ? asksForTls(this.#options) || isMasterOverTls?.() : scheme === 'https';
    if (!needsTls || url.protocol === 'https:') return url;
    // A URL leaves port 80 out, and with the other scheme that would mean 443.
    return new URL(`https://${url.hostname}:${url.port || '80'}${url.pathname}`);
  }
}

function sandboxPath({ frameworkId, executorId, file }: SandboxFileRequest): string {
  const parts = ['frameworks', frameworkId, 'executors', executorId, 'runs', 'latest', ...file.split('/')];
  if (parts.some((part) => /^\.{0,2}$|[/\\\0]/.test(part))) {
    throw new MesosError('bad-request', 'The path would leave the sandbox. Name a file inside it, such as stdout.');
  }
  return `/${parts.join('/')}`;
}

function decodeFilePart(url: URL, body: Buffer): SandboxFilePart {
  try {
    const { size, data = '' } = (JSON.parse(body.toString()) as { read_file: { size: number | string; data?: string } })
      .read_file;
    if (!Number.isSafeInteger(Number(size))) throw new TypeError('The answer has no size.');
    return { size: Number(size), data: Buffer.from(data, 'base64') };
  } catch (cause) {
    const message = `The answer of ${url.origin} is not that of READ_FILE. Check that it is a Mesos agent.`;
    throw new MesosError('protocol', message, { cause });
  }
}
