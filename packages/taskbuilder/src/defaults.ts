// Defaults that a program may show in its help. This module imports nothing, so it loads at once.
export const DEFAULT_NAMING = { labelPrefix: 'peloton', executorIdPrefix: 'thermos-', executorName: 'AuroraExecutor' };

/** What the values of one task's secrets may come to. Mesos 1.12 fails to launch a command with 44 KiB. */
export const MAX_SECRET_BYTES = 32 * 1024;
