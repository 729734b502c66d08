// Reads and writes job files off the main thread, since a large or contrived one takes seconds.
import type { Access } from '@paceline/api';
import { formatJob, JobSpecError, type JobFile } from '@paceline/jobspec';
import { Piscina } from 'piscina';
import type { ParseAnswer } from '../../job-file-worker.js';
import { JOB_FILE_WORKER_URL } from '../../paths.js';
import { LIMITS } from './limits.js';
import type { ParsedFile, ParseRequest } from './parse-file.js';
import { Problem } from './problems.js';

const QUICK_BYTES = 8 * 1024;
/** One short line under these keys can stand for thousands of tasks, or for a large pattern. */
const COSTLY_KEYS = ['overrides', 'constraints'];
const IDLE_THREAD_MS = 60_000;

/** True for small, plain JSON, which takes less time to read than to hand to a thread. YAML's aliases can expand. */
export function isQuickToParse(body: Uint8Array): boolean {
  if (body.length > QUICK_BYTES) return false;
  try {
    const value = JSON.parse(Buffer.from(body).toString()) as object;
    return !Array.isArray(value) && !COSTLY_KEYS.some((key) => key in value);
  } catch {
    return false;
  }
}

/** Admins, teams and readers have a thread and a queue each, so that no number of plans keeps an admin waiting. */
export class JobFileParser {
  readonly #pools: Record<Access, Piscina<unknown, unknown>>;
  readonly #unanswered: Record<Access, number> = { admin: 0, team: 0, read: 0 };
  #isClosed = false;

  constructor(onIdleFailure: (error: unknown) => void) {
    const options = { minThreads: 0, maxThreads: 1, idleTimeout: IDLE_THREAD_MS, recordTiming: false };
    const newPool = (): Piscina<unknown, unknown> =>
      new Piscina<unknown, unknown>({ filename: JOB_FILE_WORKER_URL.href, ...options });
    this.#pools = { admin: newPool(), team: newPool(), read: newPool() };
    for (const pool of Object.values(this.#pools)) pool.on('error', onIdleFailure);
  }

  /** Rejects with a `JobSpecError`, or with a `Problem` if too many files wait. */
  async parse(request: ParseRequest, access: Access): Promise<ParsedFile> {
    const answer = (await this.#run('default', request, access)) as ParseAnswer;
    if ('problems' in answer) throw new JobSpecError(answer.problems);
    return answer.file;
  }

  /** The job as YAML. */
  async format(file: JobFile, access: Access): Promise<string> {
    if (JSON.stringify(file).length <= QUICK_BYTES) return formatJob(file);
    return (await this.#run('format', file, access)) as string;
  }

  async #run(name: 'default' | 'format', request: unknown, access: Access): Promise<unknown> {
    this.#expectOpen();
    const limit = LIMITS.waitingJobFiles[access];
    if (this.#unanswered[access] >= limit) {
      throw new Problem('rate-limited', `${limit} job files wait to be read, which is the limit. Send fewer at once.`);
    }
    this.#unanswered[access]++;
    return this.#pools[access].run(request, { name }).finally(() => {
      this.#unanswered[access]--;
      this.#expectOpen();
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(Object.values(this.#pools).map((pool) => pool.destroy()));
  }

  #expectOpen(): void {
    if (this.#isClosed) throw new Problem('not-leader', 'The scheduler has stopped. Nothing was changed.');
  }
}
