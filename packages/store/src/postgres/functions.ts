// A commit runs inside the server, so it takes one round trip and never waits for its client while it holds a
// lock. These functions are code, not format: each new leader replaces them with its own.
import { CLASH_TEXT, SLOTS_PER_LAUNCH } from '../task-text.js';

const UNUSED = `(SELECT 1 FROM live WHERE run BETWEEN first_run AND last_run LIMIT 1) IS NULL
                AND (SELECT 1 FROM history WHERE launch = first_run LIMIT 1) IS NULL`;

/** The live rows in the ranges of `bounds`. OFFSET keeps the planner from turning the range scans into a join. */
const IN_BOUNDS = `ctid = ANY (ARRAY(
  SELECT hit.ctid FROM generate_series(0, jsonb_array_length(bounds) - 1, 2) i, LATERAL (
    SELECT ctid FROM live WHERE run >= (bounds->i)::bigint AND run < (bounds->(i + 1))::bigint OFFSET 0
  ) hit
))`;

/** Removes the entry `entry_id` from the lists that it was stored for. */
const REMOVE_TAGS = `DELETE FROM log_tags WHERE id = entry_id
  AND tag = ANY (ARRAY(SELECT json_array_elements_text(tags::json) FROM log WHERE id = entry_id))`;

/** A takeover looks for this very text, in the connections of earlier releases too. */
export const COMMIT_SQL = 'SELECT commit_batch($1, $2, $3, $4)';

export type CommitOutcome = 'done' | 'lease-lost' | 'overtaken';

// Plans are made once, perhaps while the tables are empty, so no statement joins a table or may scan one whole.
// The large statements take time to start even with no rows, so a batch that does not need them skips them.
export const FUNCTIONS = `
CREATE OR REPLACE FUNCTION apply_batch(batch jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
  item jsonb;
  bounds jsonb;
  all_bounds bigint[];
  new_status text;
  removed bigint;
  clash bigint;
  entry_id bigint;
BEGIN
  FOR item IN SELECT jsonb_array_elements(batch->'records') LOOP
    IF item->>3 IS NULL THEN
      DELETE FROM records WHERE job_id = (item->0)::bigint AND kind = item->>1 AND key = item->>2;
    ELSE
      INSERT INTO records VALUES ((item->0)::bigint, item->>1, item->>2, item->>3)
      ON CONFLICT (job_id, kind, key) DO UPDATE SET body = excluded.body;
    END IF;
  END LOOP;

  IF batch->'launches' <> '[]' THEN
    -- Stored launches do not overlap, so only the last that starts by a run can reach into a range that ends there.
    WITH given AS MATERIALIZED (
      SELECT first, last, e, first_run, job_id, body, coalesce(last_run >= first, false) AS is_taken
      FROM (
        SELECT (e->0)::bigint AS first, (e->1)::bigint AS last, e FROM jsonb_array_elements(batch->'launches') e
      ) ranges LEFT JOIN LATERAL (
        SELECT * FROM launches WHERE first_run <= last ORDER BY first_run DESC LIMIT 1
      ) nearest ON true
    ), added AS (
      INSERT INTO launches SELECT first, last, (e->2)::bigint, (e->3)::bigint, (e->4)::bigint, e->>5
      FROM given WHERE NOT is_taken
    ), started AS (
      INSERT INTO live SELECT first, 0, e->>6, last - first + 1 FROM given WHERE NOT is_taken
    )
    SELECT greatest(first_run, first) INTO clash FROM given
    WHERE is_taken AND NOT (e->7)::boolean AND (first_run, job_id, body) <> (first, (e->2)::bigint, e->>5);
    IF FOUND THEN RAISE 'run % ${CLASH_TEXT}', clash USING ERRCODE = 'unique_violation'; END IF;
  END IF;

  IF batch->'changes' <> '[]' THEN
    all_bounds := ARRAY(SELECT jsonb_path_query(batch, '$.changes[*][2][*]')::bigint);
    -- Split each live row that has tasks on both sides of a bound. Its first piece takes the row's place.
    -- A range that is exactly one row needs no split. That is quickly found, and true of most tasks that change alone.
    WITH inexact AS MATERIALIZED (
      SELECT first, next FROM (
        SELECT all_bounds[i] AS first, all_bounds[i + 1] AS next FROM generate_series(1, cardinality(all_bounds), 2) i
      ) ranges WHERE (SELECT run + tasks FROM live WHERE run = first) IS DISTINCT FROM next
    )
    INSERT INTO live SELECT first, slot + first - run, status, next - first
    FROM (
      SELECT run, slot, status, tasks, array_agg(bound ORDER BY bound) AS cuts
      FROM (SELECT first AS bound FROM inexact UNION SELECT next FROM inexact) given, LATERAL (
        SELECT * FROM live WHERE run < bound AND run > bound - ${SLOTS_PER_LAUNCH} ORDER BY run DESC LIMIT 1
      ) nearest
      WHERE run + tasks > bound GROUP BY run, slot, status, tasks
    ) crossed, unnest(run || cuts, cuts || (run + tasks)) piece (first, next)
    ON CONFLICT (run) DO UPDATE SET tasks = excluded.tasks;
  END IF;

  FOR item IN SELECT jsonb_array_elements(batch->'changes') LOOP
    new_status := item->>0;
    bounds := item->2;
    IF item->>1 IS NULL THEN
      UPDATE live SET status = new_status WHERE ${IN_BOUNDS};
    ELSE
      WITH ended AS (DELETE FROM live WHERE ${IN_BOUNDS} RETURNING run - slot AS launch, slot, tasks)
      INSERT INTO history
      SELECT launch, bit_or(((1::bigint << tasks) - 1) << slot), (SELECT job_id FROM launches WHERE first_run = launch),
        sum(tasks), (item->1)::bigint, new_status
      FROM ended GROUP BY launch;
    END IF;
  END LOOP;

  FOR removed IN SELECT jsonb_array_elements(batch->'removedJobs')::bigint LOOP
    DELETE FROM records WHERE job_id = removed;
    DELETE FROM history WHERE launch = ANY (ARRAY(SELECT first_run FROM launches WHERE job_id = removed));
    DELETE FROM launches WHERE job_id = removed AND ${UNUSED};
  END LOOP;

  FOR item IN SELECT jsonb_array_elements(batch->'pruned') LOOP
    DELETE FROM history WHERE launch = (item->0)::bigint AND slots = (item->1)::bigint;
    DELETE FROM launches WHERE first_run = (item->0)::bigint AND ${UNUSED};
  END LOOP;

  IF batch->'entries' = '[]' AND batch->'prunedEntries' = '[]' THEN RETURN; END IF;

  FOR item IN SELECT jsonb_array_elements(batch->'entries') LOOP
    entry_id := (item->0)::bigint;
    -- An entry that is written again keeps its age.
    ${REMOVE_TAGS};
    INSERT INTO log VALUES (entry_id, (item->1)::bigint, item->>2, item->>3)
    ON CONFLICT (id) DO UPDATE SET tags = excluded.tags, body = excluded.body;
    INSERT INTO log_tags SELECT json_array_elements_text((item->>2)::json), entry_id;
  END LOOP;

  FOR entry_id IN SELECT jsonb_array_elements(batch->'prunedEntries')::bigint LOOP
    ${REMOVE_TAGS};
    DELETE FROM log WHERE id = entry_id;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION commit_batch(own_term text, own_number bigint, lease_ms float8, batch jsonb)
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM lease WHERE term = own_term FOR KEY SHARE;
  IF NOT FOUND THEN RETURN 'lease-lost'; END IF;
  UPDATE last_commit SET number = own_number WHERE number < own_number;
  IF NOT FOUND THEN RETURN 'overtaken'; END IF;
  PERFORM apply_batch(batch);
  -- Extend the lease last, because this update locks the row and a renewal has to wait for it.
  UPDATE lease SET expires_at = greatest(expires_at, clock_timestamp() + lease_ms * interval '1 ms');
  RETURN 'done';
END $$;
`;
