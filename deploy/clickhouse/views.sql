-- Runs, sessions and cost over the tables of the ClickHouse exporter. Once it has made them:
--
--   clickhouse-client --database agentcol < views.sql
--   SELECT * FROM agent_runs(since = '2027-01-01', until = '2027-01-02') ORDER BY cost_usd DESC LIMIT 10
--
-- Every view takes a period, and reads only the records that start in it.

-- Each span, and each log record that is a step, once however often it was sent.
CREATE OR REPLACE VIEW agent_records AS
SELECT
    TraceId AS trace, SpanId AS span, ParentSpanId AS parent, ScopeName AS scope,
    Timestamp AS started_at, addNanoseconds(Timestamp, Duration) AS ended_at,
    a['agentcol.kind'] AS kind, a['agentcol.role'] AS role, a['agentcol.turn'] AS turn,
    a['agentcol.event.type'] != '' AS is_event,
    if(a['agentcol.run.inferred'] = 'true', '', a['run_id']) AS own_run,
    cityHash64(own_run, coalesce(nullIf(a['agentcol.key'], ''), concat(trace, span))) AS id,
    a['gen_ai.conversation.id'] AS session,
    a['agentcol.agent'] AS deployment,
    if(ServiceName = 'unknown_service', '', ServiceName) AS service,
    coalesce(nullIf(a['gen_ai.response.model'], ''), a['gen_ai.request.model']) AS model,
    a['gen_ai.tool.name'] AS tool,
    if(kind = 'llm', a['gen_ai.response.id'], a['gen_ai.tool.call.id']) AS call_id,
    a['agentcol.call'] AS call_key,
    a['agentcol.preferred'] = 'true' AS preferred,
    if(a['agentcol.status'] = '', StatusCode = 'Error', a['agentcol.status'] IN ('error', 'invalid_args')) AS failed,
    mapContains(a, 'gen_ai.usage.input_tokens') OR mapContains(a, 'gen_ai.usage.output_tokens') AS has_usage,
    toUInt64OrZero(a['gen_ai.usage.input_tokens']) AS input,
    toUInt64OrZero(a['gen_ai.usage.output_tokens']) AS output,
    toUInt64OrZero(a['gen_ai.usage.cache_read.input_tokens']) AS cached,
    toFloat64OrNull(a['agentcol.cost_usd']) AS cost,
    mapContains(a, 'agentcol.cost.bound') AS is_bound
FROM (
    SELECT Timestamp, Duration, TraceId, SpanId, ParentSpanId, ScopeName, ServiceName, StatusCode, SpanAttributes AS a
    FROM otel_traces
    UNION ALL
    SELECT Timestamp, 0, TraceId, '', SpanId, concat(ScopeName, ' logs'), ServiceName, '', LogAttributes
    FROM otel_logs WHERE LogAttributes['agentcol.kind'] != ''
)
WHERE Timestamp >= {since:DateTime64(9)} AND Timestamp < {until:DateTime64(9)}
LIMIT 1 BY id;

-- The same, each with its run.
CREATE OR REPLACE VIEW agent_placed AS
WITH
    -- A coding agent's root span joins the turn whose prompt was logged within two seconds of it.
    echoes AS (
        SELECT *, multiIf(turn != 'echo', own_run, nearest.1 <= 2000, nearest.2, trace) AS opened,
            least((abs(dateDiff('ms', earlier.1, started_at)), earlier.2), (abs(dateDiff('ms', later.1, started_at)), later.2)) AS nearest
        FROM (
            SELECT *,
                maxIf((started_at, own_run), turn = 'open') OVER (PARTITION BY session ORDER BY started_at) AS earlier,
                minIf((started_at, own_run), turn = 'open') OVER (PARTITION BY session ORDER BY started_at DESC) AS later
            FROM agent_records(since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
        )
    ),
    -- Its steps join their session's latest turn. Their starts are known only to the millisecond.
    claims AS (
        SELECT * EXCEPT (earlier, later, nearest), if(turn = 'member' AND own_run = '', coalesce(nullIf(latest, ''), session), opened) AS claim,
            argMaxIf(opened, started_at, turn IN ('open', 'echo')) OVER (
                PARTITION BY session ORDER BY if(turn = 'member', least(ended_at, addMilliseconds(started_at, 2)), started_at)) AS latest
        FROM echoes
    )
-- Any other span joins the latest span of its trace that has a run and is still open, or else the trace's own run.
SELECT * EXCEPT (opened, latest, claim), multiIf(claim != '', claim, is_event AND parent = '', '', above.2 >= started_at, above.3, trace) AS run_id,
    maxIf((started_at, ended_at, claim), claim != '' AND turn != 'member') OVER (PARTITION BY trace ORDER BY started_at) AS above
FROM claims;

-- The same, with one report of each call, and with usage only where it counts.
CREATE OR REPLACE VIEW agent_steps AS
WITH
    records AS (SELECT * FROM agent_records(since = {since:DateTime64(9)}, until = {until:DateTime64(9)})),
    placed AS (SELECT * EXCEPT (above) FROM agent_placed(since = {since:DateTime64(9)}, until = {until:DateTime64(9)})),
    -- Two instrumentations report one call with the same id, key or usage, at the same time. The worse report is left out.
    twins AS (
        SELECT arrayJoin(arrayFilter(a -> arrayExists(b ->
            b.rank > a.rank AND b.scope != a.scope AND b.parent != a.span AND a.parent != b.span
            AND (b.call_id = a.call_id OR a.call_id = '' OR b.call_id = '')
            AND b.started_at <= addMilliseconds(a.ended_at, slack) AND a.started_at <= addMilliseconds(b.ended_at, slack), reports), reports)).id
        FROM (
            SELECT evidence.3 AS slack, groupArray(CAST(
                (id, (parent != '' OR run_id != trace, preferred, input + output, cached, id), scope, span, parent, call_id, started_at, ended_at),
                'Tuple(id UInt64, rank Tuple(UInt8, UInt8, UInt64, UInt64, UInt64), scope String, span String, parent String,
                    call_id String, started_at DateTime64(9), ended_at DateTime64(9))')) AS reports
            FROM placed
            -- Each is where to look, what must be equal, and how many milliseconds apart the two may be.
            ARRAY JOIN [
                if(kind = 'llm', ('', call_id, 1000), (run_id, call_id, 86400000)),
                (run_id, call_key, 25),
                (run_id, if(kind = 'llm' AND input + output > 0, concat(toString(input), '+', toString(output)), ''), 0)
            ] AS evidence
            WHERE kind IN ('llm', 'tool') AND role = '' AND evidence.2 != ''
            GROUP BY kind, evidence
            HAVING uniqExact(scope) > 1
        )
    )
SELECT * EXCEPT (has_usage, input, output, cached, cost, is_bound, next_report),
    -- A call around a call of the same kind is that call again, or its retries.
    kind IN ('llm', 'tool') AND role = '' AND (trace, span, kind, tool) NOT IN (SELECT trace, parent, kind, tool FROM records WHERE role = '') AS is_call,
    -- A parent's usage counts only if nothing inside it reports any. Times cannot tell it from a child with the same ones.
    role = '' AND (trace, span) NOT IN (SELECT trace, parent FROM records WHERE has_usage AND role = '' AND kind != 'tool' AND parent != '')
    AND NOT (next_report BETWEEN started_at AND ended_at AND NOT (is_call AND kind = 'llm')
        AND (trace, span) IN (SELECT trace, parent FROM records)) AS counts,
    if(counts, input, 0) AS input_tokens, if(counts, output, 0) AS output_tokens, if(counts, cached, 0) AS cache_read_tokens,
    if(counts, cost, NULL) AS cost_usd, counts AND has_usage AND (cost IS NULL OR is_bound) AS unpriced
FROM (
    SELECT *, minIf(started_at, has_usage) OVER (
        PARTITION BY trace ORDER BY started_at DESC, ended_at, kind = 'llm' DESC, parent = '', id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS next_report
    FROM placed
    WHERE id NOT IN (SELECT * FROM twins)
);

-- Events that name no run are together under the run_id ''.
CREATE OR REPLACE VIEW agent_runs AS
SELECT
    run_id,
    if(run_id = '', NULL, nullIf(argMinIf(session, s.started_at, session != ''), '')) AS session_id,
    argMinIf(if(deployment != '', deployment, service), (deployment = '', s.started_at), deployment != '' OR (service != '' AND kind != '')) AS agent,
    min(s.started_at) AS started_at, max(s.ended_at) AS ended_at, dateDiff('us', started_at, ended_at) / 1000 AS duration_ms,
    countIf(is_call AND kind = 'llm') AS llm_calls, countIf(is_call AND kind = 'llm' AND failed) AS failed_llm_calls,
    countIf(is_call AND kind = 'tool') AS tool_calls, countIf(is_call AND kind = 'tool' AND failed) AS failed_tool_calls,
    sum(s.input_tokens) AS input_tokens, sum(s.output_tokens) AS output_tokens, input_tokens + output_tokens AS total_tokens,
    sum(s.cache_read_tokens) AS cache_read_tokens, sum(s.cost_usd) AS cost_usd, countIf(unpriced) AS unpriced_calls
FROM agent_steps(since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS s
GROUP BY run_id
HAVING countIf(kind != '' OR own_run != '') > 0;

-- A run with no session id is a session of its own.
CREATE OR REPLACE VIEW agent_sessions AS
SELECT
    coalesce(session_id, concat('run:', run_id)) AS ref, argMax(r.agent, r.ended_at) AS agent, count() AS runs,
    min(r.started_at) AS started_at, max(r.ended_at) AS last_activity,
    sum(r.llm_calls) AS llm_calls, sum(r.tool_calls) AS tool_calls, sum(r.total_tokens) AS total_tokens, sum(r.cost_usd) AS cost_usd
FROM agent_runs(since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS r
WHERE run_id != ''
GROUP BY ref;

-- Cost by day (UTC), agent and model. It is NULL where no price is known.
CREATE OR REPLACE VIEW agent_cost AS
SELECT
    toDate(s.started_at, 'UTC') AS day, r.agent AS agent, model, countIf(is_call AND kind = 'llm') AS llm_calls,
    sum(s.input_tokens) AS input_tokens, sum(s.output_tokens) AS output_tokens, sum(s.cost_usd) AS cost_usd, countIf(unpriced) AS unpriced_calls
FROM agent_steps(since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS s
JOIN agent_runs(since = {since:DateTime64(9)}, until = {until:DateTime64(9)}) AS r ON r.run_id = s.run_id
WHERE (is_call AND kind = 'llm') OR s.input_tokens + s.output_tokens > 0 OR s.cost_usd IS NOT NULL
GROUP BY day, agent, model;
