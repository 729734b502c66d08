import { messageOf } from '@paceline/mesos/errors';
import { EXIT, UserError } from '../common/errors.js';
import { printError } from '../common/output.js';
import { unblock } from '../common/log-output.js';
import type { Scheduler } from './scheduler.js';

const STOP_LIMIT_MS = 30_000;
/** How long the last output may keep a scheduler that has ended from exiting. */
const LAST_OUTPUT_MS = 5000;

/**
 * Runs a scheduler until it ends or a signal stops it. The handlers come first, so that no signal finds the
 * process half started, and they stay: under npm, one Ctrl-C arrives twice.
 */
export async function runUntilSignalled(start: () => Promise<Scheduler>, onHangUp: 'reload' | 'stop'): Promise<void> {
  let isStopping = false;
  const whenStarted = (act: (scheduler: Scheduler) => unknown): void => {
    void starting.then(act, () => undefined);
  };
  const stop = (signal: NodeJS.Signals): void => {
    // Whoever presses Ctrl-C does not want to wait for a handover.
    if (isStopping && signal === 'SIGINT') whenStarted((scheduler) => scheduler.stop());
    if (isStopping) return;
    isStopping = true;
    setTimeout(giveUp, STOP_LIMIT_MS).unref();
    whenStarted((scheduler) => {
      scheduler.log.info({ signal }, 'stopping');
      scheduler.stop(signal === 'SIGTERM' ? 'hand-over' : undefined);
    });
  };
  const reload = (): void => {
    if (!isStopping) whenStarted((scheduler) => scheduler.reload());
  };
  process.on('SIGTERM', stop).on('SIGINT', stop);
  process.on('SIGHUP', onHangUp === 'stop' ? stop : reload);

  const starting = start();
  // Standard error often goes where the log goes, and stalls with it.
  unblock(process.stderr);
  try {
    await untilEnded(await starting);
  } finally {
    setTimeout(() => process.exit(), LAST_OUTPUT_MS).unref();
  }
}

async function untilEnded({ ended, log }: Scheduler): Promise<void> {
  try {
    await ended;
    log.info('stopped');
  } catch (error) {
    log.fatal({ cause: messageOf(error) }, 'stopped by an error');
    const { FatalError } = await import('@paceline/engine');
    throw error instanceof FatalError ? new UserError(error.message, EXIT.needsOperator) : error;
  }
}

function giveUp(): void {
  printError([`error: Still not stopped after ${STOP_LIMIT_MS / 1000} s. The next start recovers as from a crash.`]);
  process.exit(EXIT.refused);
}
