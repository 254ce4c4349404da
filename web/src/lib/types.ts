// The API's objects. `make generate` writes this file from their types in Go.

export interface Advice {
  code: string;
  text: string;
}

export interface Case {
  step_index: number;
  session_ref: string;
  status: RunStatus;
  prompt: string;
  detail: string;
  run_ref: string;
  step_id: string;
  at: string;
}

export interface Changes {
  duration_ms: number;
  active_ms: number;
  steps: number;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number | null;
  output_tokens: number | null;
  total_tokens: number | null;
  cost_usd: number | null;
  errors: number;
  warnings: number;
}

export interface ChatEvent {
  session_id?: string;
  trace_id?: string;
  text?: string;
  notice?: string;
}

export interface Comparison {
  a: Run;
  b: Run;
  changes: Changes;
  likeness: string;
  summary: string;
  differences: Array<Difference>;
  more_differences: number;
  prompt_differs: boolean;
  answer_differs: boolean;
  first_divergence: Divergence | null;
  approximate: boolean;
  content_skipped: number;
  rows: Array<Row>;
}

export interface Contrast {
  by: string;
  at?: string;
  a: Stat;
  b: Stat;
  differences: Array<Figure>;
  new_issues: Array<IssueChange>;
  gone_issues: Array<IssueChange>;
  changed_issues: Array<IssueChange>;
  prompt_changes: Array<SetupChange>;
  notes: Array<string>;
}

export const countings = ["counted", "below", "missing"] as const;
export type Counted = (typeof countings)[number];

export interface Diagnosis {
  run_ref: string;
  step_id?: string;
  good_run?: string;
  model_error?: string;
  store_error?: string;
  healthy: boolean;
  first_bad_step: number | null;
  what_went_wrong: string;
  root_cause: string;
  suggested_fix: string;
  confidence: string;
  source: string;
}

export interface Difference {
  aspect: string;
  matters: boolean;
  row: number | null;
  a: number | null;
  b: number | null;
  reason: string;
}

export interface Divergence {
  row: number;
  a: number | null;
  b: number | null;
  reason: string;
}

export interface Example {
  run_ref: string;
  step_id: string;
  at: string;
}

export interface Figure {
  metric: string;
  title: string;
  unit: string;
  a: number;
  b: number;
  of_a: number;
  of_b: number;
  p_value: number;
  within_noise: boolean;
  direction: string;
}

export interface Finding {
  code: string;
  severity: Severity;
  detail: string;
  issue?: string;
}

export interface Group {
  name: string;
  runs: number;
  failures: number;
  mean_ms: number;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export interface Hit {
  run_ref: string;
  session_ref: string;
  step_id: string;
  kind: Kind;
  name: string;
  at: string;
  field: string;
  before: string;
  match: string;
  after: string;
}

export interface ImportResult {
  accepted: number;
  new: number;
  already_stored: number;
  deleted_before?: number;
  rejected: Array<Rejection>;
  more_rejected?: number;
  skipped_metrics?: number;
  session_files?: Partial<Record<string, number>>;
  passed_over?: Partial<Record<string, number>>;
  skipped_files?: number;
  runs: Array<string>;
}

export interface Issue {
  id: string;
  title: string;
  finding: string;
  severity: Severity;
  agent: string;
  subject: string;
  state: State;
  decided_at?: string;
  runs: number;
  steps: number;
  failed_runs: number;
  users: number;
  first_seen: string;
  last_seen: string;
  trend: Trend;
  versions: Array<Version>;
  brought_by: Rise | null;
  examples: Array<string>;
  example_steps: Array<Example>;
  likely_cause: string;
  suggested_fix: string;
}

export interface IssueChange {
  runs_a: number;
  runs_b: number;
  p_value: number;
  within_noise: boolean;
  id: string;
  title: string;
  finding: string;
  severity: Severity;
  agent: string;
  subject: string;
  state: State;
  decided_at?: string;
  runs: number;
  steps: number;
  failed_runs: number;
  users: number;
  first_seen: string;
  last_seen: string;
  trend: Trend;
  versions: Array<Version>;
  brought_by: Rise | null;
  examples: Array<string>;
  example_steps: Array<Example>;
  likely_cause: string;
  suggested_fix: string;
}

export interface IssueDetail {
  top_users: Array<UserCount>;
  cases: Array<Case>;
  id: string;
  title: string;
  finding: string;
  severity: Severity;
  agent: string;
  subject: string;
  state: State;
  decided_at?: string;
  runs: number;
  steps: number;
  failed_runs: number;
  users: number;
  first_seen: string;
  last_seen: string;
  trend: Trend;
  versions: Array<Version>;
  brought_by: Rise | null;
  examples: Array<string>;
  example_steps: Array<Example>;
  likely_cause: string;
  suggested_fix: string;
}

export const kinds = ["llm", "tool", "memory", "retrieval", "context", "guardrail", "policy", "agent", "node", "review", "error", "other"] as const;
export type Kind = (typeof kinds)[number];

export interface Label {
  name: string;
  value: unknown;
  note?: string;
  source: string;
  at: string;
}

export interface LeanStep {
  id: string;
  depth: number;
  kind: Kind;
  name: string;
  status: string;
  start_ms: number;
  duration_ms: number;
  tokens?: number;
  counted?: Counted;
  estimated?: boolean;
  noise?: boolean;
  findings?: Array<Finding>;
}

export interface Line {
  op: string;
  text: string;
}

export interface Me {
  role: Role | "";
  name: string;
  expires_at?: string;
  token_required: boolean;
  version?: string;
  events_url?: string;
  otlp_url?: string;
  prices?: string;
  providers?: Array<string>;
  outdated?: boolean;
  playground_user?: string;
}

export interface Outline {
  timeline: Array<LeanStep>;
  input: unknown;
  output: unknown;
  error?: string;
  waits: Array<Wait>;
  advice: Array<Advice>;
  run_id: string | null;
  ref: string;
  session_id: string | null;
  session_ref: string;
  agent: string;
  user_id: string;
  status: RunStatus;
  prompt: string;
  started_at: string;
  ended_at: string;
  steps: number;
  failed_tool_calls: number;
  blocked_tool_calls: number;
  failed_llm_calls: number;
  memory_recalls: number;
  memory_saves: number;
  kinds: Partial<Record<Kind, number>>;
  duration_ms: number;
  active_ms: number;
  review_ms: number;
  first_event_ms: number;
  slowest: Slowest | null;
  errors: number;
  warnings: number;
  finding_codes: Array<string>;
  issues: Array<string>;
  attributes: Partial<Record<string, string>>;
  labels: Partial<Record<string, unknown>>;
  label_details?: Array<Label>;
  estimated: boolean;
  stoppable: boolean;
  revision: number;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export interface Overview {
  groups?: Array<Stat>;
  from: string;
  to: string;
  bucket_seconds: number;
  total: Group;
  series: Array<Point>;
  models: Array<Group>;
  tools: Array<Group>;
  agents: Array<Group>;
}

export interface Point {
  at: string;
  until: string;
  name: string;
  runs: number;
  failures: number;
  mean_ms: number;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export interface Rejection {
  file: string;
  line: number;
  error: string;
}

export interface Rise {
  version: Version;
  previous: Version;
}

export const roles = ["support", "viewer", "operator", "admin"] as const;
export type Role = (typeof roles)[number];

export interface Row {
  state: string;
  a: Side | null;
  b: Side | null;
  differs?: Array<string>;
  matters?: boolean;
}

export interface Run {
  run_id: string | null;
  ref: string;
  session_id: string | null;
  session_ref: string;
  agent: string;
  user_id: string;
  status: RunStatus;
  prompt: string;
  started_at: string;
  ended_at: string;
  steps: number;
  failed_tool_calls: number;
  blocked_tool_calls: number;
  failed_llm_calls: number;
  memory_recalls: number;
  memory_saves: number;
  kinds: Partial<Record<Kind, number>>;
  duration_ms: number;
  active_ms: number;
  review_ms: number;
  first_event_ms: number;
  slowest: Slowest | null;
  errors: number;
  warnings: number;
  finding_codes: Array<string>;
  issues: Array<string>;
  attributes: Partial<Record<string, string>>;
  labels: Partial<Record<string, unknown>>;
  label_details?: Array<Label>;
  estimated: boolean;
  stoppable: boolean;
  revision: number;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export const runStatuses = ["running", "waiting", "completed", "failed", "blocked", "stopping", "stopped", "abandoned"] as const;
export type RunStatus = (typeof runStatuses)[number];

export interface Saving {
  kind: string;
  subject?: string;
  tokens: number;
  cost_usd: number | null;
  runs: number;
  what: string;
  fix: string;
  run_ref: string;
  step: number;
  step_id: string;
}

export interface Score {
  mean: number;
  runs: number;
}

export interface Session {
  session_id: string | null;
  ref: string;
  title: string;
  runs: number;
  agent: string;
  user_id: string;
  memory_recalls: number;
  memory_saves: number;
  errors: number;
  warnings: number;
  active_ms: number;
  started_at: string;
  last_activity: string;
  last_status: RunStatus;
  agents: Array<string>;
  statuses: Array<RunStatus>;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export interface SetupChange {
  kind: string;
  change: string;
  summary: string;
  diff?: Array<Line>;
  a?: Example;
  b?: Example;
}

export const severities = ["error", "warn"] as const;
export type Severity = (typeof severities)[number];

export interface Share {
  part: string;
  tool?: string;
  tokens: number;
  share: number;
  cost_usd: number | null;
}

export interface Side {
  index: number;
  id: string;
  depth: number;
  kind: Kind;
  name: string;
  status: string;
  duration_ms: number;
  total_tokens: number | null;
  cost_usd: number | null;
  finding_codes?: Array<string>;
}

export interface Slowest {
  index: number;
  name: string;
  duration_ms: number;
}

export interface Stat {
  key: string;
  where?: string;
  runs: number;
  calls?: number;
  failed: number;
  failure_rate: number | null;
  runs_with_errors: number;
  p50_ms: number | null;
  p95_ms: number | null;
  cache_rate: number | null;
  good: number;
  bad: number;
  scores: Partial<Record<string, Score>>;
  first_run?: string;
  last_run?: string;
  series?: Array<StatPoint>;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export interface StatPoint {
  runs: number;
  failed: number;
  total_tokens: number;
  cost_usd: number;
}

export const states = ["open", "regressed", "resolved", "ignored"] as const;
export type State = (typeof states)[number];

export interface Step {
  index: number;
  id: string;
  parent: number | null;
  depth: number;
  kind: Kind;
  type: string;
  name: string;
  status: string;
  step_index?: number;
  start_ms: number;
  duration_ms: number;
  estimated?: boolean;
  noise?: boolean;
  agent?: string;
  model?: string;
  finish_reason?: string;
  counted?: Counted;
  usage: Usage | null;
  cost_usd: number | null;
  cost_is_bound?: boolean;
  reports?: number;
  wrapper?: boolean;
  error?: string;
  findings: Array<Finding>;
  input: unknown;
  output: unknown;
  system?: unknown;
  error_text?: string;
  attributes?: unknown;
}

export interface Summary {
  events: number;
  by_type: Partial<Record<string, number>>;
  total_latency_ms: number;
  runs: number;
  sessions: number;
  dropped: Partial<Record<string, number>>;
  unrecognised_traces: number;
  unrecognised_scopes: Array<Unrecognised>;
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export interface Token {
  id: string;
  name: string;
  role: Role | "";
  created_at: string;
  expires_at: string | null;
  expired: boolean;
  token?: string;
}

export interface TokenPoint {
  call: number;
  runs: number;
  step?: number;
  step_id?: string;
  model?: string;
  input_tokens: number;
  cache_read_tokens: number;
  parts: Partial<Record<string, number>>;
}

export interface TokenUse {
  run_ref?: string;
  runs: number;
  more_runs: boolean;
  calls: number;
  calls_without_content: number;
  input_tokens: number;
  cache_read_tokens: number;
  output_tokens: number;
  input_cost_usd: number | null;
  cost_is_bound: boolean;
  estimated: boolean;
  shares: Array<Share>;
  growth: Array<TokenPoint>;
  savings: Array<Saving>;
  notes: Array<string>;
}

export interface Totals {
  llm_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost_usd: number | null;
  usage_missing: number;
  unpriced_calls: number;
}

export interface Trend {
  from: string;
  to: string;
  runs: Array<number>;
}

export interface Turn {
  prompt: string;
  reply: string;
  notice?: string;
  error?: string;
  pending?: boolean;
  stored?: boolean;
  runs: Array<Run>;
}

export interface Unrecognised {
  scope: string;
  traces: number;
  mapping: string;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  reasoning_tokens?: number;
}

export interface UserCount {
  user_id: string;
  runs: number;
}

export interface Version {
  key: string;
  value: string;
  runs: number;
  of_runs: number;
  first_run: string;
}

export interface Wait {
  start_ms: number;
  duration_ms: number;
}
