import type { Agent } from 'undici';
import { MesosError } from '../errors.js';
import { isLoopback, parseHttpAddress } from '../locate/address.js';
import {
  readContainers,
  readFilePart,
  readListing,
  type ContainerSample,
  type SandboxEntry,
  type SandboxFilePart,
} from './agent-answers.js';
import { createConnector } from './connector.js';
import { networkFailure, refusal, type Answer } from './failures.js';
import {
  asksForTls,
  createAgent,
  firstValue,
  requestHeaders,
  SILENCES_PER_ANSWER,
  type ConnectionOptions,
} from './http.js';
import { post } from './post.js';
import { positiveInteger } from './tuning.js';

const DEFAULT_TIMEOUT_MS = 10_000;
const AGENT_PORT = 5051;
/** An agent sends at most 16 memory pages, which is 1 MiB where a page has 64 KiB, in base64. */
const MAX_PART_BYTES = 4 * 1024 * 1024;
/** Of a list of files or of containers. */
const MAX_LIST_BYTES = 32 * 1024 * 1024;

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

export interface SandboxPath {
  /** Such as `http://agent-7:5051`. */
  readonly agentUrl: string;
  readonly frameworkId: string;
  /** The task's id, unless it has a custom executor. */
  readonly executorId: string;
  /** The id of a task in a group, whose sandbox is inside that of the default executor. */
  readonly memberId?: string | undefined;
  /** A path inside the sandbox, such as `stdout`. An empty one is the sandbox itself. */
  readonly file: string;
}

export interface SandboxFileRequest extends SandboxPath {
  readonly offset: number;
  readonly length: number;
}

/** Reads tasks' files and their use of resources from their agents. */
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
    const call = { type: 'READ_FILE', read_file: { path: sandboxPath(request), offset, length } };
    return this.#call(agentUrl, call, readFilePart, MAX_PART_BYTES);
  }

  /** Mesos describes a link as what it leads to, and gives an empty list for what is no folder. */
  async listSandboxFolder(request: SandboxPath): Promise<SandboxEntry[]> {
    const call = { type: 'LIST_FILES', list_files: { path: sandboxPath(request) } };
    return this.#call(request.agentUrl, call, readListing, MAX_LIST_BYTES);
  }

  /** The file's own name, once links are followed. Only a download tells it, so one is begun and broken off. */
  async resolveSandboxFile(request: SandboxPath): Promise<string> {
    const url = new URL('../files/download', this.#endpoint(request.agentUrl));
    const path = `${url.pathname}?path=${encodeURIComponent(sandboxPath(request))}`;
    const headers = requestHeaders({ credentials: this.#credentialsFor(url) }, 'application/octet-stream');
    const answer = await this.#agent
      .request({ origin: url.origin, path, method: 'GET', headers })
      .catch((error: unknown) => {
        throw networkFailure(url, error as Error, true);
      });
    answer.body.on('error', () => undefined).destroy();
    const name = /^attachment; filename=(.*)$/.exec(firstValue(answer.headers['content-disposition']) ?? '')?.[1];
    if (answer.statusCode === 200 && name !== undefined) return name;
    throw this.#refusal(url, { status: answer.statusCode, location: undefined, body: Buffer.alloc(0) });
  }

  /** One sample of each executor's container, of all frameworks. `deadlineMs` is for the whole answer. */
  async sampleContainers(agentUrl: string, deadlineMs?: number): Promise<ContainerSample[]> {
    return this.#call(agentUrl, { type: 'GET_CONTAINERS' }, readContainers, MAX_LIST_BYTES, deadlineMs);
  }

  async close(): Promise<void> {
    await this.#agent.destroy();
  }

  async #call<Result>(
    agentUrl: string,
    call: { readonly type: string },
    read: (answer: unknown) => Result,
    maxBodyBytes: number,
    deadlineMs = this.#timeoutMs * SILENCES_PER_ANSWER,
  ): Promise<Result> {
    const url = this.#endpoint(agentUrl);
    const headers = requestHeaders({ credentials: this.#credentialsFor(url) }, 'application/json');
    const answer = await post(this.#agent, {
      url,
      headers,
      body: Buffer.from(JSON.stringify(call)),
      deadlineMs,
      maxBodyBytes,
    });
    if (answer.status !== 200) throw this.#refusal(url, answer);
    try {
      return read(JSON.parse(answer.body.toString()));
    } catch (cause) {
      const message = `The answer of ${url.origin} is not that of ${call.type}. Check that it is a Mesos agent.`;
      throw new MesosError('protocol', message, { cause });
    }
  }

  #credentialsFor(url: URL): ConnectionOptions['credentials'] {
    const isPrivate = url.protocol === 'https:' || isLoopback(url.hostname);
    return this.#options.agentCredentials ?? (isPrivate ? this.#options.credentials : undefined);
  }

  #refusal(url: URL, answer: Answer): MesosError {
    if (answer.status === 404) {
      const message = `The agent at ${url.origin} has no such file. The task may not have started, or its sandbox is gone.`;
      return new MesosError('not-found', message);
    }
    if (answer.status === 400 && answer.body.toString().trimEnd().endsWith("' is inaccessible."))
      return new MesosError('outside-sandbox', 'A link on that path leads out of the sandbox.');
    if (answer.status === 401 && !this.#credentialsFor(url) && this.#options.credentials) {
      const message = `The agent at ${url.origin} asks for credentials, and the master's are not sent to it without TLS.`;
      return new MesosError('unauthorized', message);
    }
    return refusal(url, answer);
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

function sandboxPath({ frameworkId, executorId, memberId, file }: SandboxPath): string {
  const names = file === '' ? [] : file.split('/');
  const nested = memberId === undefined ? [] : ['tasks', memberId];
  const parts = ['frameworks', frameworkId, 'executors', executorId, 'runs', 'latest', ...nested, ...names];
  // A backslash may be part of a name, but on Windows it separates two.
  if (parts.some((part) => /^\.?$|(^|\\)\.\.(\\|$)|[/\0]/.test(part))) {
    throw new MesosError('bad-request', 'The path would leave the sandbox. Name a file inside it, such as stdout.');
  }
  return `/${parts.join('/')}`;
}
