// Defaults that a program may show in its help. This module imports nothing, so it loads at once.
export const DEFAULT_HANDLER_TIMEOUT_MS = 15 * 60_000;
export const DEFAULT_LOOP_TIME_MS = 60_000;
export const DEFAULT_RETRIES = 5;
