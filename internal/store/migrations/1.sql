-- Format version 1. The views are for users' SQL; the tables are the store's own.

-- One row: the count of transactions, and the last id given to a run or session.
CREATE TABLE counters (revision INTEGER NOT NULL, last_id INTEGER NOT NULL);
INSERT INTO counters VALUES (0, 0);

-- Spans and log records, as they came. Only run and is_step ever change.
CREATE TABLE records (
  seq     INTEGER PRIMARY KEY,
  run     INTEGER NOT NULL,
  key     INTEGER NOT NULL,
  origin  INTEGER NOT NULL,
  call    INTEGER,          -- a model call's time and response id; negative if it is alone in its trace
  is_step INTEGER NOT NULL,
  type    TEXT NOT NULL,
  name    TEXT NOT NULL,
  end_ns  INTEGER NOT NULL,
  nanos   INTEGER NOT NULL,
  facts   BLOB NOT NULL,
  rest    BLOB,
  attrs   TEXT NOT NULL
);
CREATE UNIQUE INDEX records_by_run ON records (run, key);
CREATE INDEX records_by_call ON records (call) WHERE call IS NOT NULL;

-- Resources and scopes, with the number of records that use each.
CREATE TABLE origins (id INTEGER PRIMARY KEY, hash INTEGER NOT NULL UNIQUE, refs INTEGER NOT NULL, body BLOB NOT NULL);

-- The runs, other than its own, that hold spans of a trace.
CREATE TABLE anchors (trace BLOB NOT NULL, run INTEGER NOT NULL, PRIMARY KEY (trace, run)) WITHOUT ROWID;
CREATE INDEX anchors_by_run ON anchors (run);

-- The records that open a turn of a session, or pause its run.
CREATE TABLE turns (
  session TEXT NOT NULL, at INTEGER NOT NULL, key INTEGER NOT NULL, mark INTEGER NOT NULL, run INTEGER NOT NULL,
  PRIMARY KEY (session, at, key)
) WITHOUT ROWID;
CREATE INDEX turns_by_run ON turns (run);

-- The figures of each run, as of revision "settled". An unlisted run has no agent step, and no figures.
CREATE TABLE run_rollups (
  id INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE,
  listed INTEGER NOT NULL, records INTEGER NOT NULL, revision INTEGER NOT NULL, settled INTEGER NOT NULL,
  touched_ms INTEGER NOT NULL, ends_ms INTEGER NOT NULL, stop INTEGER NOT NULL,
  open_status TEXT NOT NULL, final_status TEXT NOT NULL, session INTEGER NOT NULL, finding_codes TEXT NOT NULL,
  session_id TEXT NOT NULL, agent TEXT NOT NULL, user_id TEXT NOT NULL,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, active_ns INTEGER NOT NULL,
  errors INTEGER NOT NULL, warnings INTEGER NOT NULL, recalls INTEGER NOT NULL, saves INTEGER NOT NULL,
  steps INTEGER NOT NULL, llm_calls INTEGER NOT NULL, tool_calls INTEGER NOT NULL, runs INTEGER NOT NULL, failures INTEGER NOT NULL, micros INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cache_read_tokens INTEGER NOT NULL, cache_write_tokens INTEGER NOT NULL, reasoning_tokens INTEGER NOT NULL, cost_nano INTEGER NOT NULL, priced INTEGER NOT NULL, unpriced INTEGER NOT NULL, missing INTEGER NOT NULL,
  prompt TEXT NOT NULL, details BLOB, buckets BLOB
);
CREATE INDEX runs_by_end ON run_rollups (listed, end_ns);
CREATE INDEX runs_by_session ON run_rollups (session);
CREATE INDEX runs_pending ON run_rollups (id) WHERE revision > settled;
CREATE INDEX runs_with_findings ON run_rollups (ends_ms) WHERE finding_codes != '';

-- "pending" is the revision of the last change that the figures lack, or 0.
CREATE TABLE session_rollups (
  id INTEGER PRIMARY KEY, pending INTEGER NOT NULL, last_run INTEGER NOT NULL,
  session_id TEXT NOT NULL, agent TEXT NOT NULL, user_id TEXT NOT NULL,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, active_ns INTEGER NOT NULL,
  errors INTEGER NOT NULL, warnings INTEGER NOT NULL, recalls INTEGER NOT NULL, saves INTEGER NOT NULL,
  steps INTEGER NOT NULL, llm_calls INTEGER NOT NULL, tool_calls INTEGER NOT NULL, runs INTEGER NOT NULL, failures INTEGER NOT NULL, micros INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cache_read_tokens INTEGER NOT NULL, cache_write_tokens INTEGER NOT NULL, reasoning_tokens INTEGER NOT NULL, cost_nano INTEGER NOT NULL, priced INTEGER NOT NULL, unpriced INTEGER NOT NULL, missing INTEGER NOT NULL,
  prompt TEXT NOT NULL
);
CREATE UNIQUE INDEX sessions_by_id ON session_rollups (session_id) WHERE session_id != '';
CREATE INDEX sessions_by_end ON session_rollups (end_ns);
CREATE INDEX sessions_pending ON session_rollups (id) WHERE pending;

-- The sums of all runs per minute, hour and day (width, in seconds).
CREATE TABLE activity (
  width INTEGER NOT NULL, at INTEGER NOT NULL, agent TEXT NOT NULL, type TEXT NOT NULL, grp TEXT NOT NULL, name TEXT NOT NULL,
  steps INTEGER NOT NULL, llm_calls INTEGER NOT NULL, tool_calls INTEGER NOT NULL, runs INTEGER NOT NULL, failures INTEGER NOT NULL, micros INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cache_read_tokens INTEGER NOT NULL, cache_write_tokens INTEGER NOT NULL, reasoning_tokens INTEGER NOT NULL, cost_nano INTEGER NOT NULL, priced INTEGER NOT NULL, unpriced INTEGER NOT NULL, missing INTEGER NOT NULL,
  PRIMARY KEY (width, at, agent, type, grp, name)
) WITHOUT ROWID;

CREATE TABLE dropped (cause TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE verdicts (run INTEGER PRIMARY KEY, revision INTEGER NOT NULL, verdict TEXT NOT NULL);
CREATE TABLE tokens (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, hash BLOB NOT NULL UNIQUE,
  created_ms INTEGER NOT NULL, expires_ms INTEGER NOT NULL
);

-- In two parts, so that a look-up by run_id uses its index and the events with none have NULL.
CREATE VIEW traces AS
SELECT s.type, r.run_id, json_insert(json_set(s.attrs, '$.type', s.type, '$.run_id', CASE WHEN NOT (run_id = '' OR (run_id > 'none:' AND run_id < 'none;')) THEN run_id END), '$.name', s.name, '$.latency_ms', s.nanos / 1e6) AS event,
       strftime('%Y-%m-%dT%H:%M:%fZ', s.end_ns / 1e9, 'unixepoch') AS created_at
FROM run_rollups r CROSS JOIN records s ON s.seq IN (SELECT seq FROM records WHERE run = r.id)
WHERE s.is_step AND +r.listed AND NOT (run_id = '' OR (run_id > 'none:' AND run_id < 'none;'))
UNION ALL
SELECT s.type, CAST(NULL AS TEXT), json_insert(json_set(s.attrs, '$.type', s.type, '$.run_id', CASE WHEN NOT (run_id = '' OR (run_id > 'none:' AND run_id < 'none;')) THEN run_id END), '$.name', s.name, '$.latency_ms', s.nanos / 1e6) AS event,
       strftime('%Y-%m-%dT%H:%M:%fZ', s.end_ns / 1e9, 'unixepoch') AS created_at
FROM run_rollups r CROSS JOIN records s ON s.seq IN (SELECT seq FROM records WHERE run = r.id)
WHERE s.is_step AND +r.listed AND (run_id = '' OR (run_id > 'none:' AND run_id < 'none;'));

CREATE VIEW runs AS
SELECT CASE WHEN NOT (run_id = '' OR (run_id > 'none:' AND run_id < 'none;')) THEN run_id END AS run_id, nullif(session_id, '') AS session_id, agent, user_id, CASE WHEN r.open_status != '' AND r.ends_ms > (julianday('now') - 2440587.5) * 86400000 THEN r.open_status ELSE r.final_status END AS status, prompt,
       steps, llm_calls, tool_calls, input_tokens, output_tokens, input_tokens + output_tokens AS total_tokens,
       cache_read_tokens, cache_write_tokens, reasoning_tokens, CASE WHEN priced > 0 THEN cost_nano / 1e9 END AS cost_usd,
       unpriced AS unpriced_calls, missing AS usage_missing, errors, warnings, active_ns / 1e6 AS active_ms,
       strftime('%Y-%m-%dT%H:%M:%fZ', start_ns / 1e9, 'unixepoch') AS started_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', end_ns / 1e9, 'unixepoch') AS ended_at, (end_ns - start_ns) / 1e6 AS duration_ms, (end_ns - start_ns - active_ns) / 1e6 AS review_ms,
       revision > settled AS pending
FROM run_rollups r WHERE listed;

CREATE VIEW sessions AS
SELECT nullif(session_id, '') AS session_id, agent, user_id, prompt AS title, runs, llm_calls, tool_calls, input_tokens, output_tokens, input_tokens + output_tokens AS total_tokens,
       cache_read_tokens, cache_write_tokens, reasoning_tokens, CASE WHEN priced > 0 THEN cost_nano / 1e9 END AS cost_usd,
       unpriced AS unpriced_calls, missing AS usage_missing, errors, warnings, active_ns / 1e6 AS active_ms,
       strftime('%Y-%m-%dT%H:%M:%fZ', start_ns / 1e9, 'unixepoch') AS started_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', end_ns / 1e9, 'unixepoch') AS ended_at, pending != 0 AS pending
FROM session_rollups;

CREATE VIEW model_usage AS
SELECT strftime('%Y-%m-%dT%H:%M:%SZ', at, 'unixepoch') AS minute, agent, name AS model, llm_calls,
       input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
       CASE WHEN priced > 0 THEN cost_nano / 1e9 END AS cost_usd, unpriced AS unpriced_calls, missing AS usage_missing
FROM activity WHERE width = 60 AND grp = 'model';
