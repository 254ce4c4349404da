-- Format 2: each message once, the collector's policy, and deletions that last.
-- A format 1 record is a format 2 record that names no piece, so this rewrites none.

-- Text that records and other pieces share, with the number of marks that name it. A mark is
-- byte 1 and a piece's id; a negative id stands for the piece as a JSON string. No id is used twice.
CREATE TABLE pieces (id INTEGER PRIMARY KEY, refs INTEGER NOT NULL, hash BLOB NOT NULL, text TEXT NOT NULL);

ALTER TABLE counters ADD last_piece INTEGER NOT NULL DEFAULT 0;
-- How many pieces have ever been deleted, by which a process knows that its cache of them is out of date.
ALTER TABLE counters ADD freed_pieces INTEGER NOT NULL DEFAULT 0;
-- The records after split_seq, up to format1_seq, have yet to be cut into pieces.
ALTER TABLE counters ADD split_seq INTEGER NOT NULL DEFAULT 0;
ALTER TABLE counters ADD format1_seq INTEGER NOT NULL DEFAULT 0;
-- The version of the rules that last wrote, and the last run that older ones made.
ALTER TABLE counters ADD rules TEXT NOT NULL DEFAULT '';
ALTER TABLE counters ADD outdated_id INTEGER NOT NULL DEFAULT 0;
-- When a collector last listened, as of the last time that some run was waiting out its silence.
ALTER TABLE counters ADD listened_ms INTEGER NOT NULL DEFAULT 0;
UPDATE counters SET format1_seq = (SELECT coalesce(max(seq), 0) FROM records), listened_ms = unixepoch() * 1000;
CREATE INDEX runs_open ON run_rollups (ends_ms) WHERE open_status != '';

-- At most one row: the settings of the collector that last started.
CREATE TABLE policy (revision INTEGER NOT NULL, body TEXT NOT NULL);

-- Not 0 for a run that is being deleted: 1 by retention, else the request's hash.
ALTER TABLE run_rollups ADD doomed INTEGER NOT NULL DEFAULT 0;
-- When the run's last record came, if its sender's clock put its end after that.
ALTER TABLE run_rollups ADD ahead_ns INTEGER NOT NULL DEFAULT 0;
-- For an unlisted run that looks like an agent's: its instrumentation scope, a line break, and the mapping that it needs.
ALTER TABLE run_rollups ADD unrecognised TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_marked ON run_rollups (doomed, ahead_ns) WHERE doomed OR ahead_ns OR unrecognised != '';
UPDATE run_rollups SET ahead_ns = unixepoch() * 1000000000 WHERE listed IN (0, 1) AND end_ns > (unixepoch() + 60) * 1000000000;

-- What runs are selected and compared by. A run of format 1 has none of it until it is rebuilt.
ALTER TABLE run_rollups ADD terms BLOB;
ALTER TABLE run_rollups ADD traits BLOB;
ALTER TABLE run_rollups ADD attributes TEXT NOT NULL DEFAULT '{}';
ALTER TABLE run_rollups ADD labels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE run_rollups ADD timings BLOB;
-- It holds all that a filter reads, so that one which matches nothing reads no row.
DROP INDEX runs_by_end;
CREATE INDEX runs_by_end ON run_rollups (listed, end_ns, id, session, terms, agent, user_id, finding_codes, errors, warnings, open_status, final_status, ends_ms, start_ns);

-- How far followed files have been read, and what has been decided and told about issues.
CREATE TABLE bookmarks (owner TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (owner, key)) WITHOUT ROWID;

-- Hashes of what was deleted on request, so that a resend cannot bring it back. The scope is a run's id or
-- a trace's. Key 0 stands for all of a run up to until_ns, and scope 0 holds the requests still under way.
CREATE TABLE deleted (scope INTEGER NOT NULL, key INTEGER NOT NULL, until_ns INTEGER NOT NULL, PRIMARY KEY (scope, key)) WITHOUT ROWID;

-- Our own names start with byte 255, which no run_id has.
UPDATE run_rollups SET run_id = CAST(x'ff' AS TEXT) || run_id WHERE run_id > 'none:' AND run_id < 'none;' AND run_id = 'none:' || id;
UPDATE run_rollups SET run_id = CAST(x'ff' AS TEXT) || run_id WHERE run_id > 'logs:' AND run_id < 'logs;' AND NOT listed;
UPDATE run_rollups SET run_id = CAST(x'ff' AS TEXT) || 'none' || iif(EXISTS (SELECT 1 FROM run_rollups WHERE run_id = 'none'), ':0' || id, '') WHERE run_id = '';

DROP VIEW traces;
DROP VIEW runs;

-- Each record with its pieces put back: a step takes the text up to the next mark, and what that names.
CREATE VIEW whole_records AS
SELECT seq, run, is_step, type, strftime('%Y-%m-%dT%H:%M:%fZ', end_ns / 1e9, 'unixepoch') AS created_at,
       json_insert(json_set(CASE WHEN instr(attrs, char(1)) THEN (
         WITH RECURSIVE walk (done, todo) AS (
           SELECT '', attrs
           UNION ALL
           SELECT CASE WHEN p.id IS NULL THEN todo
                       ELSE substr(todo, 1, instr(todo, char(1)) - 1) || iif(substr(todo, instr(todo, char(1)) + 1, 1) = '-', json_quote(p.text), '') END,
                  CASE WHEN p.id IS NULL THEN ''
                       ELSE iif(substr(todo, instr(todo, char(1)) + 1, 1) = '-', '', p.text) || ltrim(substr(todo, instr(todo, char(1)) + 1), '-0123456789') END
           FROM walk LEFT JOIN pieces p ON instr(todo, char(1)) AND p.id = abs(CAST(substr(todo, instr(todo, char(1)) + 1, 20) AS INTEGER))
           WHERE todo != ''
         ) SELECT group_concat(done, '') FROM walk
       ) ELSE attrs END, '$.type', type, '$.run_id', (SELECT run_id FROM run_rollups WHERE id = run AND run_id < CAST(x'ff' AS TEXT))),
       '$.name', name, '$.latency_ms', nanos / 1e6) AS event
FROM records;

-- In two parts, so that a look-up by run_id uses its index and the events with none have NULL.
-- Going through seq gives each run's steps in the order of their arrival.
CREATE VIEW traces AS
SELECT s.type, r.run_id, s.event, s.created_at
FROM run_rollups r CROSS JOIN whole_records s ON s.seq IN (SELECT seq FROM records WHERE run = r.id)
WHERE s.is_step AND +r.listed AND +r.run_id < CAST(x'ff' AS TEXT)
UNION ALL
SELECT s.type, CAST(NULL AS TEXT), s.event, s.created_at
FROM run_rollups r CROSS JOIN whole_records s ON s.seq IN (SELECT seq FROM records WHERE run = r.id)
WHERE s.is_step AND +r.listed AND r.run_id > CAST(x'ff' AS TEXT);

CREATE VIEW runs AS
SELECT CASE WHEN run_id < CAST(x'ff' AS TEXT) THEN run_id END AS run_id, nullif(session_id, '') AS session_id, agent, user_id,
       CASE WHEN open_status != '' AND ends_ms > (julianday('now') - 2440587.5) * 86400000 THEN open_status ELSE final_status END AS status,
       prompt, steps, llm_calls, tool_calls, input_tokens, output_tokens, input_tokens + output_tokens AS total_tokens,
       cache_read_tokens, cache_write_tokens, reasoning_tokens, CASE WHEN priced > 0 THEN cost_nano / 1e9 END AS cost_usd,
       unpriced AS unpriced_calls, missing AS usage_missing, errors, warnings, active_ns / 1e6 AS active_ms,
       strftime('%Y-%m-%dT%H:%M:%fZ', start_ns / 1e9, 'unixepoch') AS started_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', end_ns / 1e9, 'unixepoch') AS ended_at,
       (end_ns - start_ns) / 1e6 AS duration_ms, (end_ns - start_ns - active_ns) / 1e6 AS review_ms, revision > settled AS pending,
       attributes, labels
FROM run_rollups WHERE listed;
