import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { BenchError } from '../errors.js';

const REQUEST_TIMEOUT_MS = 60_000;
const NOT_FOUND = 404;
const RATE_LIMITED = 429;
const RATE_LIMIT_PAUSE_MS = 200;
const SUBMISSIONS_AT_ONCE = 32;

/** A job file, as an object. */
export interface JobFile {
  readonly name: string;
  readonly instances?: number;
  readonly [field: string]: unknown;
}

/** The parts of the API's answers that benchmarks read. */
export interface JobState {
  readonly name: string;
  readonly status: string;
  readonly instances: number;
  readonly counts: Readonly<Record<'pending' | 'starting' | 'running' | 'succeeded' | 'failed', number>>;
  /** True until a change has reached every instance. A list of jobs lacks this and the rollout. */
  readonly sweeping?: boolean;
  readonly rollout?: { readonly state: string; readonly outdated: number };
}

export interface SchedulerState {
  readonly jobs: number;
  readonly agents: number;
  readonly pendingInstances: number;
  readonly liveTasks: number;
}

class RefusedError extends BenchError {
  readonly status: number;

  constructor(request: string, status: number, text: string) {
    super(`The scheduler answered ${request} with ${status}: ${text}`);
    this.status = status;
  }
}

export class ApiClient {
  readonly url: string;
  /** What every request must carry. */
  readonly headers: Readonly<Record<string, string>>;

  constructor(url: string, token: string | undefined) {
    this.url = url;
    this.headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
  }

  /** Returns the answer's JSON. Waits out the rate limit, and throws on any other refusal. */
  async request(method: string, path: string, body?: unknown): Promise<unknown> {
    for (;;) {
      const { status, text } = await this.#send(method, path, body);
      if (status < 300) return text === '' ? undefined : JSON.parse(text);
      if (status !== RATE_LIMITED) throw new RefusedError(`${method} ${path}`, status, text);
      await sleep(RATE_LIMIT_PAUSE_MS);
    }
  }

  async isReady(): Promise<boolean> {
    return (await this.#send('GET', '/readyz')).status === 200;
  }

  async submit(job: JobFile): Promise<void> {
    await this.request('PUT', jobPath(job.name), job);
  }

  /** Several at a time, so that they share commits. */
  async submitAll(jobs: readonly JobFile[]): Promise<void> {
    const queue = jobs.values();
    const drain = async (): Promise<void> => {
      for (const job of queue) await this.submit(job);
    };
    await Promise.all(Array.from({ length: SUBMISSIONS_AT_ONCE }, drain));
  }

  async job(name: string): Promise<JobState> {
    return (await this.request('GET', jobPath(name))) as JobState;
  }

  /** Undefined if there is no such job. */
  findJob(name: string): Promise<JobState | undefined> {
    return this.job(name).catch((error: unknown) => {
      if (error instanceof RefusedError && error.status === NOT_FOUND) return undefined;
      throw error;
    });
  }

  async jobs(): Promise<JobState[]> {
    const jobs: JobState[] = [];
    for (let query = ''; ;) {
      const page = (await this.request('GET', `/v1/jobs?limit=1000${query}`)) as { items: JobState[]; next?: string };
      jobs.push(...page.items);
      if (page.next === undefined) return jobs;
      query = `&after=${encodeURIComponent(page.next)}`;
    }
  }

  async status(): Promise<SchedulerState> {
    return (await this.request('GET', '/v1/status')) as SchedulerState;
  }

  /** How many tasks the master has yet to answer for. */
  async unreconciled(): Promise<number> {
    return ((await this.request('GET', '/v1/recovery')) as { unreconciled: number }).unreconciled;
  }

  /** Not `fetch`, which costs several times the CPU, and takes that from the programs being measured. */
  async #send(method: string, path: string, body?: unknown): Promise<{ status: number; text: string }> {
    const response = await request(new URL(path, this.url), {
      method,
      headersTimeout: REQUEST_TIMEOUT_MS,
      headers: { ...this.headers, ...(body !== undefined && { 'content-type': 'application/json' }) },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    return { status: response.statusCode, text: await response.body.text() };
  }
}

export function jobPath(name: string): string {
  return `/v1/jobs/${encodeURIComponent(name)}`;
}
