// The `record` setting: which file is being written, and what the log says about it.
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommittedStep, Lifecycle, Observer } from '@paceline/engine';
import type { Views } from '@paceline/planner';
import { TraceError, TraceWriter, type WriterReport } from '@paceline/trace';
import type { Logger } from 'pino';
import { Recorder } from './recording/recorder.js';
import type { Settings } from '../settings/table.js';

/** How long a stop waits for the trace's disk. */
const CLOSE_DEADLINE_MS = 5000;

const EARLY_ENDS: Record<Exclude<WriterReport['reason'], 'closed'>, string> = {
  'size-cap': 'the trace reached recordMaxSize',
  'slow-disk': 'the disk cannot keep up',
  'write-failed': 'the trace cannot be written',
};

interface Session {
  /** As the setting names it. */
  readonly file: string;
  readonly writer: TraceWriter;
  readonly recorder: Recorder;
}

export class Recording implements Observer {
  readonly #engine: { readonly views: Views | undefined };
  readonly #log: Logger;
  /** It outlives an early end, so that a reload for another reason does not fill a further file. */
  #session: Session | undefined;

  constructor(engine: { readonly views: Views | undefined }, log: Logger) {
    this.#engine = engine;
    this.#log = log;
  }

  /** If the new file cannot be created this throws, and the recording under way goes on. */
  async configure({ record: file, recordMaxSizeBytes }: Settings): Promise<void> {
    const before = this.#session;
    if (file === before?.file) return;
    this.#session = file === undefined ? undefined : await this.#open(file, recordMaxSizeBytes);
    void before?.writer.close();
    this.#snapshot();
  }

  onLifecycle({ type }: Lifecycle): void {
    if (type === 'leading') this.#snapshot();
  }

  onCommitted(step: CommittedStep): void {
    this.#record((recorder, views) => recorder.noteStep(step, views));
  }

  async close(): Promise<void> {
    const writer = this.#session?.writer;
    if (writer) await Promise.race([writer.close(), sleep(CLOSE_DEADLINE_MS, undefined, { ref: false })]);
  }

  #snapshot(): void {
    this.#record((recorder, views) => views && recorder.snapshot(views, Date.now()));
  }

  #record(note: (recorder: Recorder, views: Views | undefined) => void): void {
    const session = this.#session;
    if (!session?.writer.isOpen) return;
    try {
      note(session.recorder, this.#engine.views);
    } catch (error) {
      // No trace is worth a scheduler.
      this.#log.error({ err: error }, 'recording failed');
      void session.writer.close();
    }
  }

  async #open(file: string, maxBytes: number): Promise<Session> {
    const { path, writer } = await createFirstFree(file, maxBytes);
    if (path === file) this.#log.info({ file }, 'recording');
    else this.#log.warn({ file: path, kept: file }, 'recording to another file, since the one named exists');
    void writer.ended.then(({ reason, cause, bytes }) => {
      if (reason === 'closed') this.#log.info({ file: path, bytes }, 'recording ended');
      else this.#log.warn({ file: path, bytes, cause }, `recording ended: ${EARLY_ENDS[reason]}`);
    });
    const startMs = performance.now();
    const elapsedMs = (): number => Math.round(performance.now() - startMs);
    return { file, writer, recorder: new Recorder((event) => writer.write(event), elapsedMs) };
  }
}

/** A scheduler that restarts after a crash must neither refuse to start nor destroy the trace of that crash. */
async function createFirstFree(file: string, maxBytes: number): Promise<{ path: string; writer: TraceWriter }> {
  for (let number = 1; ; number++) {
    const path = number === 1 ? file : join(dirname(file), basename(file).replace(/^.[^.]*/, `$&-${number}`));
    try {
      return { path, writer: await TraceWriter.create(path, { maxBytes }) };
    } catch (error) {
      if (!(error instanceof TraceError && error.code === 'exists')) throw error;
    }
  }
}
