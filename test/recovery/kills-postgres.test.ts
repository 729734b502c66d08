import { it } from 'vitest';
import { runSql } from '@paceline/testkit/postgres';
import { until } from '@paceline/test-programs';
import { killRepeatedly, KILLS_TEST, KILLS_TIMEOUT_MS } from './kills.js';
import { LONG_LEASE, usePostgres } from './support.js';

const { isSkipped, newStore } = usePostgres();

/**
 * Spares the wait for the lease after each kill. One short enough to wait for would lapse by itself on a busy machine.
 * It does nothing while the dead leader has a connection left, since a commit in flight extends the lease.
 */
const END_LEASE = `
  UPDATE paceline.lease SET expires_at = now()
  WHERE NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name LIKE 'paceline %') RETURNING 1`;

it.skipIf(isSkipped)(
  KILLS_TEST,
  async () => {
    const { store } = await newStore();
    await killRepeatedly({ store, ...LONG_LEASE }, () => until(async () => (await runSql(store, END_LEASE)).length));
  },
  KILLS_TIMEOUT_MS,
);
