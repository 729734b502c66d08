import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@paceline/api';
import type { ApiError, ApiRequest, HttpReply, JobSummary, JobView, RouteName } from '@paceline/api';
import { nodeTransport } from '@paceline/api/node';
import { BenchError } from '../errors.js';

const RATE_LIMITED = 429;
const RATE_LIMIT_PAUSE_MS = 200;
const SUBMISSIONS_AT_ONCE = 32;

/** A job file, as an object. */
export interface JobFile {
  readonly name: string;
  readonly instances?: number;
  readonly [field: string]: unknown;
}

export class RequestError extends BenchError {
  readonly code: ApiError['code'];

  constructor(route: RouteName, { code, message }: ApiError) {
    super(`The request ${route} failed with ${code}: ${message}`);
    this.code = code;
  }
}

/** The API's client, made to wait out the rate limit, with short forms of what benchmarks ask most. */
export class ApiClient extends Client {
  readonly url: string;
  /** What a request that does not go through this client must carry. */
  readonly headers: Readonly<Record<string, string>>;

  constructor(url: string, token: string | undefined) {
    // A redirect would hide that a standby has yet to take over.
    const send = nodeTransport({ url, token });
    super(async (request) => {
      for (;;) {
        const reply = await send(request);
        if (reply.status !== RATE_LIMITED) return reply;
        await Promise.all([reply.text(), sleep(RATE_LIMIT_PAUSE_MS)]);
      }
    });
    this.url = url;
    this.headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
  }

  override open<Name extends RouteName>(route: Name, request: ApiRequest<Name>): Promise<HttpReply> {
    return super.open(route, request).catch((error: unknown) => {
      throw new RequestError(route, error as ApiError);
    });
  }

  async isReady(): Promise<boolean> {
    return (await this.call('checkReadiness')).ready;
  }

  async submit(job: JobFile): Promise<void> {
    await this.call('submitJob', { name: job.name, body: job });
  }

  /** Several at a time, so that they share commits. */
  async submitAll(jobs: readonly JobFile[]): Promise<void> {
    const queue = jobs.values();
    const drain = async (): Promise<void> => {
      for (const job of queue) await this.submit(job);
    };
    await Promise.all(Array.from({ length: SUBMISSIONS_AT_ONCE }, drain));
  }

  /** Undefined if there is no such job. */
  findJob(name: string): Promise<JobView | undefined> {
    return this.call('getJob', { name }).catch((error: unknown) => {
      if (error instanceof RequestError && error.code === 'job-not-found') return undefined;
      throw error;
    });
  }

  async jobs(after?: string): Promise<readonly JobSummary[]> {
    const { items, next } = await this.call('listJobs', { query: { limit: 1000, after } });
    return next === undefined ? items : [...items, ...(await this.jobs(next))];
  }
}
