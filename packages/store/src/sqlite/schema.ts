/** Entry n takes format n to n + 1. A released entry never changes. ../database.ts explains the tables. */
export const MIGRATIONS: readonly string[] = [
  `
  -- The key starts with the job, so that removing a job is one range. The scheduler and hosts use -1.
  CREATE TABLE records (
    job_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (job_id, kind, key)
  ) STRICT;

  CREATE TABLE launches (
    first_run INTEGER PRIMARY KEY,
    last_run INTEGER NOT NULL,
    job_id INTEGER NOT NULL,
    min_instance INTEGER NOT NULL,
    max_instance INTEGER NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX launches_by_job ON launches (job_id);

  -- Its launch is run - slot.
  CREATE TABLE live (
    run INTEGER PRIMARY KEY,
    slot INTEGER NOT NULL,
    status TEXT NOT NULL
  ) STRICT;

  -- slots has a bit for each task, and tasks counts those bits.
  CREATE TABLE history (
    launch INTEGER NOT NULL,
    slots INTEGER NOT NULL,
    job_id INTEGER NOT NULL,
    tasks INTEGER NOT NULL,
    ended_at_ms INTEGER NOT NULL,
    status TEXT NOT NULL,
    PRIMARY KEY (launch, slots)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX history_by_age ON history (ended_at_ms);
  `,
  `
  -- ../upgrade.ts rewrites the specs, and records gains the kinds of ../notes.ts.

  -- A row stands for this many consecutive tasks, and its run and slot are those of the first.
  ALTER TABLE live ADD COLUMN tasks INTEGER NOT NULL DEFAULT 1;

  CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    stored_at_ms INTEGER NOT NULL,
    tags TEXT NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX log_by_age ON log (stored_at_ms);

  CREATE TABLE log_tags (
    tag TEXT NOT NULL,
    id INTEGER NOT NULL,
    PRIMARY KEY (tag, id)
  ) STRICT, WITHOUT ROWID;
  `,
];
