/** The server's fixed limits. The rate limit is a setting, and the limits of a request belong to its schema. */
export const LIMITS = {
  /** Of any body but a job file or a pool file. */
  bodyBytes: 16 * 1024,
  /** JSON may spend six bytes on each of a secret's 32 KiB. */
  secretBodyBytes: 200 * 1024,
  connections: 10_000,
  /** For a whole request to arrive. */
  requestMs: 30_000,
  /** Of one caller, that have arrived and wait for the main thread. */
  waitingRequests: 10_000,
  /** That wait for a thread to read them or are being read, from all the callers with this access. */
  waitingJobFiles: { admin: 256, team: 256, read: 16 },
  /** Under way at once. Each holds a snapshot of the store, and a thread or a connection. */
  backups: 4,
  /** Of events and endpoints together. */
  streamReaders: 256,
  /** What a reader may leave unread before it is cut off. */
  streamBacklogBytes: 8 * 1024 * 1024,
  /** What is kept for readers who resume. Each other type has its own share, so that a storm of tasks erases no other. */
  keptTaskEvents: { count: 100_000, bytes: 16 * 1024 * 1024 },
  keptOtherEvents: { count: 10_000, bytes: 4 * 1024 * 1024 },
} as const;
