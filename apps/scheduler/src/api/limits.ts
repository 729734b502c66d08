/** Every fixed limit of the API. The rate limit is a setting, and a job file's limits belong to its parser. */
export const LIMITS = {
  /** Of any body but a job file. */
  bodyBytes: 16 * 1024,
  pageItems: 10_000,
  logBytes: 64 * 1024,
  connections: 10_000,
  /** For a whole request to arrive. */
  requestMs: 30_000,
  /** Of events and endpoints together. */
  streamReaders: 256,
  /** What a reader may leave unread before it is cut off. */
  streamBacklogBytes: 8 * 1024 * 1024,
} as const;
