-- A dump of the tables that the first release made of sendReleasedSample, with contrib's ClickHouse exporter.
CREATE TABLE otel_traces
(
    `Timestamp` DateTime64(9) CODEC(Delta(8), ZSTD(3)),
    `TraceId` String CODEC(ZSTD(3)),
    `SpanId` String CODEC(ZSTD(3)),
    `ParentSpanId` String CODEC(ZSTD(3)),
    `TraceState` String CODEC(ZSTD(3)),
    `SpanName` LowCardinality(String) CODEC(ZSTD(3)),
    `SpanKind` LowCardinality(String) CODEC(ZSTD(3)),
    `ServiceName` LowCardinality(String) CODEC(ZSTD(3)),
    `ResourceAttributes` Map(LowCardinality(String), String) CODEC(ZSTD(3)),
    `ScopeName` String CODEC(ZSTD(3)),
    `ScopeVersion` String CODEC(ZSTD(3)),
    `SpanAttributes` Map(LowCardinality(String), String) CODEC(ZSTD(3)),
    `Duration` UInt64 CODEC(ZSTD(3)),
    `StatusCode` LowCardinality(String) CODEC(ZSTD(3)),
    `StatusMessage` String CODEC(ZSTD(3)),
    `Events.Timestamp` Array(DateTime64(9)) CODEC(ZSTD(3)),
    `Events.Name` Array(LowCardinality(String)) CODEC(ZSTD(3)),
    `Events.Attributes` Array(Map(LowCardinality(String), String)) CODEC(ZSTD(3)),
    `Links.TraceId` Array(String) CODEC(ZSTD(3)),
    `Links.SpanId` Array(String) CODEC(ZSTD(3)),
    `Links.TraceState` Array(String) CODEC(ZSTD(3)),
    `Links.Attributes` Array(Map(LowCardinality(String), String)) CODEC(ZSTD(3)),
    INDEX idx_trace_id TraceId TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX idx_res_attr_key mapKeys(ResourceAttributes) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX idx_res_attr_value mapValues(ResourceAttributes) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX idx_span_attr_key mapKeys(SpanAttributes) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX idx_span_attr_value mapValues(SpanAttributes) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX idx_duration Duration TYPE minmax GRANULARITY 1
)
ENGINE = MergeTree
PARTITION BY toDate(Timestamp)
ORDER BY (ServiceName, SpanName, toDateTime(Timestamp))
SETTINGS index_granularity = 8192, ttl_only_drop_parts = 1, auto_statistics_types = '', default_compression_codec = 'LZ4';
INSERT INTO otel_traces FORMAT JSONCompactEachRow
["2026-03-01 12:00:00.000000000", "00000000000000650000000000000000", "0000000000000001", "", "", "span1", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"agent","gen_ai.conversation.id":"s1","gen_ai.operation.name":"invoke_agent","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"300","run_id":"named-late","session.id":"s1"}, 50000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.000000000", "00000000000000660000000000000000", "0000000000000001", "", "", "span1", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"agent","agentcol.run.inferred":"true","gen_ai.operation.name":"invoke_agent","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"70","run_id":"00000000000000660000000000000000"}, 50000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.000000000", "00000000000000690000000000000000", "0000000000000001", "", "", "span1", "Unspecified", "svc", {"service.name":"svc"}, "", "", {}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.000000000", "000000000000006b0000000000000000", "0000000000000001", "", "", "span1", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"agent","agentcol.run.inferred":"true","agentcol.turn":"echo","gen_ai.conversation.id":"s2","gen_ai.operation.name":"invoke_agent","run_id":"000000000000006b0000000000000000"}, 900000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.000000000", "00000000000000680000000000000000", "0000000000000002", "0000000000000001", "", "span2", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"agent","gen_ai.operation.name":"invoke_agent","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"1","run_id":"first-of-two"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.001000000", "00000000000000680000000000000000", "0000000000000003", "0000000000000002", "", "span3", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"1","run_id":"00000000000000680000000000000000"}, 8000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.005000000", "00000000000000650000000000000000", "0000000000000002", "0000000000000001", "", "span2", "Unspecified", "svc", {"service.name":"svc"}, "", "", {}, 40000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.010000000", "00000000000000660000000000000000", "0000000000000002", "0000000000000001", "", "span2", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","run_id":"00000000000000660000000000000000"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.010000000", "00000000000000670000000000000000", "0000000000000002", "0000000000000001", "", "span2", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"5","run_id":"00000000000000670000000000000000"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.010000000", "00000000000000650000000000000000", "0000000000000003", "0000000000000002", "", "span3", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"100","run_id":"00000000000000650000000000000000"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.010000000", "00000000000000670000000000000000", "0000000000000003", "0000000000000001", "", "span3", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"5","run_id":"00000000000000670000000000000000"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.020000000", "00000000000000680000000000000000", "0000000000000004", "0000000000000001", "", "span4", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"agent","gen_ai.operation.name":"invoke_agent","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"2","run_id":"second-of-two"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.021000000", "00000000000000680000000000000000", "0000000000000005", "0000000000000004", "", "span5", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"2","run_id":"00000000000000680000000000000000"}, 8000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.030000000", "00000000000000650000000000000000", "0000000000000004", "0000000000000002", "", "span4", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"200","run_id":"00000000000000650000000000000000"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.030000000", "00000000000000670000000000000000", "0000000000000004", "0000000000000001", "", "span4", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"9","run_id":"00000000000000670000000000000000"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.030000000", "00000000000000670000000000000000", "0000000000000005", "0000000000000004", "", "span5", "Unspecified", "svc", {"service.name":"svc"}, "another", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"9","run_id":"00000000000000670000000000000000"}, 10000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.500000000", "000000000000006a0000000000000000", "0000000000000001", "", "", "span1", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"other","agentcol.role":"start","agentcol.turn":"open","gen_ai.conversation.id":"s2","run_id":"turn"}, 0, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:00.600000000", "000000000000006b0000000000000000", "0000000000000002", "0000000000000001", "", "span2", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"11","run_id":"000000000000006b0000000000000000"}, 100000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:09.000000000", "000000000000006c0000000000000000", "0000000000000001", "", "", "span1", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"agent","agentcol.run.inferred":"true","agentcol.turn":"echo","gen_ai.conversation.id":"s2","gen_ai.operation.name":"invoke_agent","run_id":"000000000000006c0000000000000000"}, 900000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-01 12:00:09.600000000", "000000000000006c0000000000000000", "0000000000000002", "0000000000000001", "", "span2", "Unspecified", "svc", {"service.name":"svc"}, "", "", {"agentcol.kind":"llm","agentcol.run.inferred":"true","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"12","run_id":"000000000000006c0000000000000000"}, 100000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-02 12:00:00.000000000", "b894c55492d4803f6cc8d09de04f533e", "2c9acfc03f2f0308", "1108eb453b18a674", "", "chat our-own", "Client", "named-late", {"service.name":"named-late"}, "agentcol\/agent_event", "", {"agentcol.event.type":"llm_call","agentcol.key":"4847873848759612898","agentcol.kind":"llm","event_id":"1","gen_ai.operation.name":"chat","gen_ai.request.model":"our-own","gen_ai.usage.input_tokens":"10","gen_ai.usage.output_tokens":"5","model":"our-own","run_id":"unpriced","timestamp":"1772452800000","usage":"{\"prompt_tokens\":10,\"completion_tokens\":5}"}, 0, "Unset", "", [], [], [], [], [], [], []]
["2026-03-02 12:00:01.000000000", "b894c55492d4803f6cc8d09de04f533e", "50c0c565d6f3f23d", "1108eb453b18a674", "", "execute_tool search", "Internal", "named-late", {"service.name":"named-late"}, "agentcol\/agent_event", "", {"agentcol.event.type":"tool_call","agentcol.key":"4468662440725114166","agentcol.kind":"tool","agentcol.role":"announce","agentcol.step.span_id":"13c1a1441adf6fce","event_id":"2","gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"search","phase":"start","run_id":"unpriced","step_id":"t","timestamp":"1772452801000","tool":"search"}, 0, "Unset", "", [], [], [], [], [], [], []]
["2026-03-02 12:00:02.000000000", "b894c55492d4803f6cc8d09de04f533e", "13c1a1441adf6fce", "1108eb453b18a674", "", "execute_tool search", "Internal", "named-late", {"service.name":"named-late"}, "agentcol\/agent_event", "", {"agent":"named-late","agentcol.agent":"named-late","agentcol.event.type":"tool_call","agentcol.key":"-8629453835579654467","agentcol.kind":"tool","event_id":"3","gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"search","run_id":"unpriced","status":"error","step_id":"t","timestamp":"1772452802000","tool":"search"}, 0, "Error", "", [], [], [], [], [], [], []]
["2026-03-03 11:59:59.100000000", "629f4cf9337b0d0c76f305d860f98894", "ce1bdd04fec1489f", "045e7da3417fbdc4", "", "chat gpt-4o", "Client", "unknown_service", {"service.name":"unknown_service"}, "agentcol\/agent_event", "", {"agentcol.cost_usd":"0.00252","agentcol.event.type":"llm_call","agentcol.input":"12","agentcol.key":"4847873848759612898","agentcol.kind":"llm","agentcol.output":"北京 \"é\"","event_id":"1","gen_ai.conversation.id":"42","gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":"700","gen_ai.usage.output_tokens":"77","input":"12","latency_ms":"900","model":"gpt-4o","output":"北京 \"é\"","run_id":"007","session_id":"42","timestamp":"1772539200000","usage":"{\"prompt_tokens\":700,\"completion_tokens\":77}"}, 900000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-03 11:59:59.100000000", "629f4cf9337b0d0c76f305d860f98894", "045e7da3417fbdc4", "", "", "run", "Internal", "unknown_service", {"service.name":"unknown_service"}, "agentcol\/agent_event", "", {"agentcol.kind":"agent","agentcol.role":"root","agentcol.status":"completed","gen_ai.conversation.id":"42","gen_ai.operation.name":"invoke_agent","run_id":"007"}, 1900000000, "Unset", "", [], [], [], [], [], [], []]
["2026-03-03 12:00:01.000000000", "629f4cf9337b0d0c76f305d860f98894", "d9170783f44ced88", "045e7da3417fbdc4", "", "run_end", "Internal", "unknown_service", {"service.name":"unknown_service"}, "agentcol\/agent_event", "", {"agentcol.event.type":"run_end","agentcol.key":"4468662440725114166","agentcol.kind":"other","agentcol.role":"end","agentcol.status":"completed","event_id":"2","run_id":"007","status":"success","timestamp":"1772539201000"}, 0, "Unset", "", [], [], [], [], [], [], []]
;
CREATE TABLE otel_logs
(
    `Timestamp` DateTime64(9) COMMENT 'Event timestamp with nanosecond precision' CODEC(Delta(8), ZSTD(3)),
    `TraceId` String COMMENT 'W3C trace identifier' CODEC(ZSTD(3)),
    `SpanId` String COMMENT 'W3C span identifier' CODEC(ZSTD(3)),
    `TraceFlags` UInt8 COMMENT 'W3C trace flags',
    `SeverityText` LowCardinality(String) COMMENT 'Log severity as text' CODEC(ZSTD(3)),
    `SeverityNumber` UInt8 COMMENT 'Log severity as number (1-24)',
    `ServiceName` LowCardinality(String) COMMENT 'Service that emitted the log' CODEC(ZSTD(3)),
    `Body` String COMMENT 'Log message body' CODEC(ZSTD(3)),
    `ResourceSchemaUrl` LowCardinality(String) COMMENT 'Schema URL for the resource' CODEC(ZSTD(3)),
    `ResourceAttributes` Map(LowCardinality(String), String) COMMENT 'Resource attributes as key-value pairs' CODEC(ZSTD(3)),
    `ScopeSchemaUrl` LowCardinality(String) COMMENT 'Schema URL for the instrumentation scope' CODEC(ZSTD(3)),
    `ScopeName` String COMMENT 'Instrumentation scope name' CODEC(ZSTD(3)),
    `ScopeVersion` LowCardinality(String) COMMENT 'Instrumentation scope version' CODEC(ZSTD(3)),
    `ScopeAttributes` Map(LowCardinality(String), String) COMMENT 'Instrumentation scope attributes' CODEC(ZSTD(3)),
    `LogAttributes` Map(LowCardinality(String), String) COMMENT 'Log record attributes' CODEC(ZSTD(3)),
    `EventName` String COMMENT 'Event name for log records representing events' CODEC(ZSTD(3)),
    `__otel_materialized_k8s.cluster.name` LowCardinality(String) MATERIALIZED ResourceAttributes['k8s.cluster.name'] CODEC(ZSTD(3)),
    `__otel_materialized_k8s.container.name` LowCardinality(String) MATERIALIZED ResourceAttributes['k8s.container.name'] CODEC(ZSTD(3)),
    `__otel_materialized_k8s.deployment.name` LowCardinality(String) MATERIALIZED ResourceAttributes['k8s.deployment.name'] CODEC(ZSTD(3)),
    `__otel_materialized_k8s.namespace.name` LowCardinality(String) MATERIALIZED ResourceAttributes['k8s.namespace.name'] CODEC(ZSTD(3)),
    `__otel_materialized_k8s.node.name` LowCardinality(String) MATERIALIZED ResourceAttributes['k8s.node.name'] CODEC(ZSTD(3)),
    `__otel_materialized_k8s.pod.name` LowCardinality(String) MATERIALIZED ResourceAttributes['k8s.pod.name'] CODEC(ZSTD(3)),
    `__otel_materialized_k8s.pod.uid` LowCardinality(String) MATERIALIZED ResourceAttributes['k8s.pod.uid'] CODEC(ZSTD(3)),
    `__otel_materialized_deployment.environment.name` LowCardinality(String) MATERIALIZED ResourceAttributes['deployment.environment.name'] CODEC(ZSTD(3)),
    INDEX idx_trace_id TraceId TYPE text(tokenizer = 'array') GRANULARITY 100000000,
    INDEX idx_res_attr_key mapKeys(ResourceAttributes) TYPE text(tokenizer = 'array') GRANULARITY 100000000,
    INDEX idx_res_attr_value mapValues(ResourceAttributes) TYPE text(tokenizer = 'array') GRANULARITY 100000000,
    INDEX idx_scope_attr_key mapKeys(ScopeAttributes) TYPE text(tokenizer = 'array') GRANULARITY 100000000,
    INDEX idx_scope_attr_value mapValues(ScopeAttributes) TYPE text(tokenizer = 'array') GRANULARITY 100000000,
    INDEX idx_log_attr_key mapKeys(LogAttributes) TYPE text(tokenizer = 'array') GRANULARITY 100000000,
    INDEX idx_log_attr_value mapValues(LogAttributes) TYPE text(tokenizer = 'array') GRANULARITY 100000000,
    INDEX idx_lower_body lower(Body) TYPE text(tokenizer = 'splitByNonAlpha') GRANULARITY 100000000
)
ENGINE = MergeTree
PARTITION BY toDate(Timestamp)
ORDER BY (toStartOfFiveMinutes(Timestamp), ServiceName, Timestamp)
SETTINGS index_granularity = 8192, ttl_only_drop_parts = 1, auto_statistics_types = '', default_compression_codec = 'LZ4';
INSERT INTO otel_logs FORMAT JSONCompactEachRow
["2026-03-01 12:00:00.015000000", "00000000000000670000000000000000", "0000000000000002", 0, "", 0, "", "", "", {}, "", "", "", {}, {"event.name":"app.note","text":"only in a log record"}, ""]
;
