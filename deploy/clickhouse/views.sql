-- Runs, sessions, cost and steps for your own SQL. A gateway makes these views when it starts.
--
--   SELECT * FROM agent_runs(since = '2027-01-01', until = '2027-01-02') ORDER BY cost_usd DESC LIMIT 10
--
-- They only select and add up the figures that agentcol has worked out. Each takes a period.

-- The runs that start in the period. Events that name no run are together under the run_id ''.
CREATE OR REPLACE VIEW agent_runs AS
SELECT
    if(startsWith(r.name, '\xff'), '', r.name) AS run_id, nullIf(r.session_id, '') AS session_id, CAST(r.agent AS String) AS agent,
    fromUnixTimestamp64Nano(r.start_ns) AS started_at, fromUnixTimestamp64Nano(r.end_ns) AS ended_at, (r.end_ns - r.start_ns) / 1e6 AS duration_ms,
    toUInt64(r.llm_calls) AS llm_calls, toUInt64(r.failed_llm_calls) AS failed_llm_calls,
    toUInt64(r.tool_calls) AS tool_calls, toUInt64(r.failed_tool_calls) AS failed_tool_calls,
    toUInt64(r.input_tokens) AS input_tokens, toUInt64(r.output_tokens) AS output_tokens,
    toUInt64(r.input_tokens + r.output_tokens) AS total_tokens,
    toUInt64(r.cache_read_tokens) AS cache_read_tokens, if(r.priced > 0, r.cost_nano / 1e9, NULL) AS cost_usd, toUInt64(r.unpriced) AS unpriced_calls
FROM agentcol_runs AS r FINAL
WHERE r.listed AND r.start_ns >= toUnixTimestamp64Nano({since:DateTime64(9)}) AND r.start_ns < toUnixTimestamp64Nano({until:DateTime64(9)});

-- Those runs, by session. A run with no session id is a session of its own.
CREATE OR REPLACE VIEW agent_sessions AS
SELECT
    coalesce(session_id, concat('run:', run_id)) AS ref, argMaxIf(r.agent, r.ended_at, r.agent != '') AS agent, count() AS runs,
    min(r.started_at) AS started_at, max(r.ended_at) AS last_activity,
    sum(r.llm_calls) AS llm_calls, sum(r.tool_calls) AS tool_calls, sum(r.total_tokens) AS total_tokens, sum(r.cost_usd) AS cost_usd
FROM agent_runs(since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS r
WHERE run_id != ''
GROUP BY ref;

-- Cost by day (UTC), agent and model, of the steps that start in the period's minutes. It is NULL where no price is known.
CREATE OR REPLACE VIEW agent_cost AS
SELECT
    toDate(b.at, 'UTC') AS day, CAST(r.agent AS String) AS agent, if(b.grp = 'model', toString(b.name), '') AS model,
    toUInt64(sum(b.llm_calls)) AS llm_calls,
    toUInt64(sum(b.input_tokens)) AS input_tokens, toUInt64(sum(b.output_tokens)) AS output_tokens,
    if(sum(b.priced) > 0, sum(b.cost_nano) / 1e9, NULL) AS cost_usd, toUInt64(sum(b.unpriced)) AS unpriced_calls
FROM agentcol_runs AS r FINAL
ARRAY JOIN b
WHERE r.end_ns >= toUnixTimestamp64Nano({since:DateTime64(9)}) AND r.start_ns < toUnixTimestamp64Nano({until:DateTime64(9)})
    AND b.at + 60 > toUnixTimestamp64Second({since:DateTime64(9)}) AND b.at < toUnixTimestamp64Nano({until:DateTime64(9)}) / 1e9
    AND b.llm_calls + b.input_tokens + b.output_tokens + b.priced > 0
GROUP BY day, agent, model;

-- The steps and root spans that start in the period, each once however often it was reported, with the usage that counts.
CREATE OR REPLACE VIEW agent_steps AS
SELECT
    if(c.trace = repeat('\0', 16), '', lower(hex(c.trace))) AS trace,
    if(c.span = 0, '', leftPad(lower(hex(c.span)), 16, '0')) AS span, if(c.parent = 0, '', leftPad(lower(hex(c.parent)), 16, '0')) AS parent,
    c.scope AS scope, fromUnixTimestamp64Nano(c.start_ns) AS started_at, fromUnixTimestamp64Nano(c.end_ns) AS ended_at, if(bitTest(t.flags, 5), 'llm', c.kind) AS kind,
    simpleJSONExtractString(c.attrs, 'agentcol.role') AS role, simpleJSONExtractString(c.attrs, 'agentcol.turn') AS turn,
    simpleJSONHas(c.attrs, 'agentcol.event.type') AS is_event,
    if(simpleJSONExtractString(c.attrs, 'run_id') = c.bundle_name AND NOT simpleJSONExtractBool(c.attrs, 'agentcol.run.inferred'), c.bundle_name, '') AS own_run,
    cityHash64(c.bundle, c.key, c.digest) AS id, c.session_id AS session, simpleJSONExtractString(c.attrs, 'agentcol.agent') AS deployment,
    c.service AS service, c.model AS model, simpleJSONExtractString(c.attrs, 'gen_ai.tool.name') AS tool,
    if(c.kind = 'llm', simpleJSONExtractString(c.attrs, 'gen_ai.response.id'), simpleJSONExtractString(c.attrs, 'gen_ai.tool.call.id')) AS call_id,
    simpleJSONExtractString(c.attrs, 'agentcol.call') AS call_key, simpleJSONExtractBool(c.attrs, 'agentcol.preferred') AS preferred,
    bitTest(t.flags, 4) AS failed, t.run_id AS run_id, bitTest(t.flags, 0) AS is_call, bitTest(t.flags, 1) AS counts,
    toUInt64(t.input_tokens) AS input_tokens, toUInt64(t.output_tokens) AS output_tokens, toUInt64(t.cache_read_tokens) AS cache_read_tokens,
    if(bitTest(t.flags, 2), t.cost_nano / 1e9, NULL) AS cost_usd, bitTest(t.flags, 3) AS unpriced
FROM agentcol_records AS c FINAL
JOIN (
    SELECT if(startsWith(r.name, '\xff'), '', r.name) AS run_id, s.seq AS seq, s.bundle AS bundle, s.flags AS flags,
        s.input_tokens AS input_tokens, s.output_tokens AS output_tokens, s.cache_read_tokens AS cache_read_tokens, s.cost_nano AS cost_nano
    FROM agentcol_runs AS r FINAL
    ARRAY JOIN s
    WHERE r.end_ns >= toUnixTimestamp64Nano({since:DateTime64(9)}) AND r.start_ns < toUnixTimestamp64Nano({until:DateTime64(9)})
) AS t ON t.bundle = c.bundle AND t.seq = c.seq
WHERE c.hour >= intDiv(toUnixTimestamp64Second({since:DateTime64(9)}), 3600) AND c.mode <= 2
    AND c.start_ns >= toUnixTimestamp64Nano({since:DateTime64(9)}) AND c.start_ns < toUnixTimestamp64Nano({until:DateTime64(9)});

-- The first release's views counted by way of these.
DROP VIEW IF EXISTS agent_placed;
DROP VIEW IF EXISTS agent_records;
