export const epoch = Date.now() - 3 * 3_600_000;

/** The events of one run. Each step is [start in ms, duration in ms, fields]; the run ends with its last step unless `open`. */
export function run(id, { at = 0, prompt = `Prompt of ${id}`, open = false, ...fields }, steps) {
  const stamp = (ms) => new Date(epoch + at + ms).toISOString();
  const end = steps.reduce((latest, [start, length]) => Math.max(latest, start + length), 0);
  return [
    { run_id: id, type: "run_start", timestamp: stamp(0), input: prompt, ...fields },
    ...steps.map(([start, length, step]) => ({ run_id: id, timestamp: stamp(start + length), latency_ms: length, ...step })),
    ...(open ? [] : [{ run_id: id, type: "run_end", timestamp: stamp(end), output: `Answer of ${id}` }]),
  ];
}

export const tool = (name, fields) => ({ type: "tool_call", tool: name, status: "success", ...fields });
export const llm = (model, input_tokens, output_tokens, fields) => ({
  type: "llm_call",
  model,
  usage: { input_tokens, output_tokens },
  ...fields,
});

export const longRun = (id, steps) =>
  run(
    id,
    { session_id: id },
    Array.from({ length: steps }, (_, i) => [
      i * 100,
      90,
      i % 2 ? tool(`tool-${i}`, { params: { i }, result: `result ${i}` }) : llm("gpt-4o", 100 + i, 20),
    ]),
  );

export const deepRun = (id, depth) =>
  run(
    id,
    { session_id: id },
    Array.from({ length: depth }, (_, i) => [
      i,
      2 * (depth - i),
      { type: "agent_call", name: `level-${i}`, step_id: `s${i}`, parent_step_id: i ? `s${i - 1}` : undefined },
    ]),
  );

/** One OTLP request with a tool span, which ended just now. */
export function toolSpan(traceId, attributes = {}) {
  const all = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup", ...attributes };
  const span = {
    traceId,
    spanId: "0102030405060708",
    parentSpanId: "0102030405060709",
    name: "execute_tool lookup",
    startTimeUnixNano: `${Date.now() - 500}000000`,
    endTimeUnixNano: `${Date.now()}000000`,
    attributes: Object.entries(all).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  };
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] });
}
