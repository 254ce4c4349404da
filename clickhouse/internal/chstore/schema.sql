-- Format 1 of the ClickHouse engine. The views are for users' SQL; the tables are the engine's own.
-- An hour is counted from 1970. Every table is only added to, and its latest version of a row holds.

-- Spans and log records, as they came, under the hour in which they ended and their bundle.
-- Of two copies the first holds, and of two editions that a rebuild made, the last.
CREATE TABLE IF NOT EXISTS agentcol_records (
  hour UInt32, bundle UInt64, end_ns Int64 CODEC(Delta, ZSTD), key Int64, digest UInt32, edition UInt64 CODEC(Delta, ZSTD),
  seq Int64 CODEC(Delta, ZSTD), mode UInt8, bundle_name String, start_ns Int64 CODEC(Delta, ZSTD), name String, facts String, program String,
  origin String, attrs String, rest String, pieces Array(Int64), size UInt32,
  -- These repeat what facts and origin hold, for deletions and the view of steps.
  session_id String, user_id String, trace String, span UInt64, parent UInt64, kind String, scope String, service String, model String
) ENGINE = ReplacingMergeTree(edition) PARTITION BY intDiv(hour, 24) ORDER BY (hour, bundle, end_ns, key, digest) PRIMARY KEY (hour, bundle, end_ns)
SETTINGS index_granularity = 512, index_granularity_bytes = 1048576, min_index_granularity_bytes = 1024;

-- Text that the records of an hour share. Its id is 63 bits of its SHA-256.
CREATE TABLE IF NOT EXISTS agentcol_pieces (
  hour UInt32, id Int64, epoch UInt64, text String, parts Array(Int64)
) ENGINE = ReplacingMergeTree(epoch) PARTITION BY intDiv(hour, 24) ORDER BY (hour, id)
SETTINGS index_granularity = 256, index_granularity_bytes = 65536;

-- The index of everything: which bundles have a tie, and in which hours. It holds only hashes and times.
CREATE TABLE IF NOT EXISTS agentcol_ties (
  kind UInt8, tie UInt64 CODEC(Delta, LZ4), bundle UInt64 CODEC(LZ4), hour UInt32, source UInt32, start_ns Int64, end_ns Int64, seq Int64
) ENGINE = ReplacingMergeTree(seq) ORDER BY (kind, tie, bundle, hour, source, start_ns, end_ns) PRIMARY KEY (kind, tie)
SETTINGS index_granularity = 256, min_compress_block_size = 4096;

-- Each process that has written, with the bundles that it has changed and not yet settled.
CREATE TABLE IF NOT EXISTS agentcol_writers (
  id UInt64, version UInt64, oldest UInt64, at_ns Int64, bundles Array(UInt64) CODEC(NONE)
) ENGINE = ReplacingMergeTree(version) ORDER BY id
SETTINGS index_granularity = 8192;

-- The figures of the run that is named as a bundle is, under that bundle's first hour. A row with no records stands for no run.
CREATE TABLE IF NOT EXISTS agentcol_runs (
  hour UInt32, id UInt64, version UInt64, written_ns Int64, session UInt64, records Int64,
  first_seq Int64, last_seq Int64, signal_seq Int64, members UInt64, edition UInt64,
  name String, listed Bool, revision Int64, touched_ms Int64, ends_ms Int64, stop Bool, ahead_ns Int64, unrecognised String,
  open_status LowCardinality(String), final_status LowCardinality(String), finding_codes LowCardinality(String),
  session_id String, agent LowCardinality(String), user_id String,
  start_ns Int64, end_ns Int64, active_ns Int64, errors Int64, warnings Int64, recalls Int64, saves Int64,
  steps Int64, llm_calls Int64, tool_calls Int64, runs Int64, failures Int64, micros Int64,
  input_tokens Int64, output_tokens Int64, cache_read_tokens Int64, cache_write_tokens Int64, reasoning_tokens Int64,
  cost_nano Int64, priced Int64, unpriced Int64, missing Int64,
  prompt String, details String, traits String, buckets String, timings String, terms String, attributes String, labels String,
  failed_llm_calls Int64, failed_tool_calls Int64, active Nested(start_ns Int64, end_ns Int64),
  -- The buckets again, for ClickHouse to add up.
  b Nested(
    at Int64, type LowCardinality(String), grp LowCardinality(String), name LowCardinality(String),
    steps Int64, llm_calls Int64, tool_calls Int64, runs Int64, failures Int64, micros Int64,
    input_tokens Int64, output_tokens Int64, cache_read_tokens Int64, cache_write_tokens Int64, reasoning_tokens Int64,
    cost_nano Int64, priced Int64, unpriced Int64, missing Int64),
  -- Its parts, for stats: the whole run's, its values of each key that has no column, and those of the calls to each model and tool.
  is_run Int64, with_errors Int64, good Int64, bad Int64, run_micros Array(Int64), run_bins Array(UInt16), score Nested(name String, value Float64),
  v Nested(key UInt64, value String),
  c Nested(
    grp LowCardinality(String), name LowCardinality(String), calls Int64, failed Int64, durations Array(Int64), bins Array(UInt16),
    steps Int64, llm_calls Int64, tool_calls Int64, runs Int64, failures Int64, micros Int64,
    input_tokens Int64, output_tokens Int64, cache_read_tokens Int64, cache_write_tokens Int64, reasoning_tokens Int64,
    cost_nano Int64, priced Int64, unpriced Int64, missing Int64),
  -- What each step adds to the figures. The flags are: a call, counts, priced, unpriced, failed, a model call.
  s Nested(seq Int64, bundle UInt64, flags UInt8, input_tokens Int64, output_tokens Int64, cache_read_tokens Int64, cost_nano Int64),
  -- When the run ended or falls idle, unless it waits for a person.
  due_ms Int64 DEFAULT if(ends_ms = 9223372036854775807, 0, ends_ms),
  INDEX by_end end_ns TYPE minmax GRANULARITY 1, INDEX by_start start_ns TYPE minmax GRANULARITY 4,
  INDEX by_due due_ms TYPE minmax GRANULARITY 4, INDEX by_written written_ns TYPE minmax GRANULARITY 4
) ENGINE = ReplacingMergeTree(version) PARTITION BY intDiv(hour, 24) ORDER BY (hour, id)
SETTINGS index_granularity = 1024, min_compress_block_size = 16384, min_age_to_force_merge_seconds = 7200;

-- The policy, tokens, verdicts, bookmarks and the engine's own few values.
CREATE TABLE IF NOT EXISTS agentcol_notes (
  owner String, key String, value String, gone Bool, version UInt64 DEFAULT toUnixTimestamp64Micro(now64(6))
) ENGINE = ReplacingMergeTree(version) ORDER BY (owner, key)
SETTINGS index_granularity = 256;

-- Hashes of what was deleted on request, so that a resend cannot bring it back.
CREATE TABLE IF NOT EXISTS agentcol_deleted (
  scope Int64, key Int64, at_ns Int64
) ENGINE = ReplacingMergeTree(at_ns) ORDER BY (scope, key)
SETTINGS index_granularity = 1024;

-- What each purge under way removes.
CREATE TABLE IF NOT EXISTS agentcol_doomed (
  purge Int64, what UInt8, hour UInt32, bundle UInt64, key Int64
) ENGINE = ReplacingMergeTree() PARTITION BY purge ORDER BY (what, hour, bundle, key)
SETTINGS index_granularity = 8192;
