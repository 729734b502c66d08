/**
 * Made before anyone leads, and read by every release, so it never changes. `term` is the key: a commit's
 * FOR KEY SHARE lock then holds off a takeover, which changes it, but not a renewal, which does not.
 */
export const LEASE_SCHEMA = `
  DO $$ BEGIN
    -- IF NOT EXISTS would need the right to create schemas even where an administrator has made this one.
    IF to_regnamespace('paceline') IS NULL THEN CREATE SCHEMA paceline; END IF;
  END $$;
  CREATE TABLE IF NOT EXISTS lease (
    term text PRIMARY KEY,
    holder text,
    url text,
    expires_at timestamptz NOT NULL,
    format integer NOT NULL
  );
  INSERT INTO lease SELECT '', NULL, NULL, '-infinity', 0 WHERE NOT EXISTS (SELECT FROM lease);
`;

/** Entry n takes format n to n + 1. A released entry never changes. ../database.ts explains the tables. */
export const MIGRATIONS: readonly string[] = [
  `
  -- One row. Its lock makes commits take turns, and its number refuses one that a later one overtook.
  CREATE TABLE last_commit (number bigint NOT NULL);
  INSERT INTO last_commit VALUES (0);

  -- The key starts with the job, so that removing a job is one range. The scheduler and hosts use -1.
  CREATE TABLE records (
    job_id bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (job_id, kind, key)
  ) WITH (fillfactor = 70);

  CREATE TABLE launches (
    first_run bigint PRIMARY KEY,
    last_run bigint NOT NULL,
    job_id bigint NOT NULL,
    min_instance bigint NOT NULL,
    max_instance bigint NOT NULL,
    body text NOT NULL
  );
  CREATE INDEX launches_by_job ON launches (job_id, first_run);

  -- Its launch is run - slot. A page's tasks often change all at once, and the room left for their new
  -- versions keeps those updates out of the index. Truncating would lock commits out.
  CREATE TABLE live (
    run bigint PRIMARY KEY,
    slot smallint NOT NULL,
    status text NOT NULL
  ) WITH (fillfactor = 40, vacuum_truncate = false);

  -- slots has a bit for each task, and tasks counts those bits.
  CREATE TABLE history (
    launch bigint NOT NULL,
    slots bigint NOT NULL,
    job_id bigint NOT NULL,
    tasks integer NOT NULL,
    ended_at_ms bigint NOT NULL,
    status text NOT NULL,
    PRIMARY KEY (launch, slots)
  );
  CREATE INDEX history_by_age ON history (ended_at_ms, launch, slots);
  `,
  `
  -- ../upgrade.ts rewrites the specs, and records gains the kinds of ../notes.ts.

  -- A row stands for this many consecutive tasks, and its run and slot are those of the first.
  ALTER TABLE live ADD COLUMN tasks integer NOT NULL DEFAULT 1;

  -- A table that is published cannot be updated without an identity, and this one alone has no primary key.
  ALTER TABLE last_commit REPLICA IDENTITY FULL;

  CREATE TABLE log (
    id bigint PRIMARY KEY,
    stored_at_ms bigint NOT NULL,
    tags text NOT NULL,
    body text NOT NULL
  );
  CREATE INDEX log_by_age ON log (stored_at_ms);

  CREATE TABLE log_tags (
    tag text COLLATE "C" NOT NULL,
    id bigint NOT NULL,
    PRIMARY KEY (tag, id)
  );
  `,
];
