// The API's objects, as internal/model and internal/api write them.

export type Kind =
  "llm" | "tool" | "memory" | "retrieval" | "context" | "guardrail" | "policy" | "agent" | "node" | "review" | "error" | "other";

export const runStatuses = ["running", "waiting", "completed", "failed", "blocked", "stopping", "stopped", "abandoned"] as const;
export type RunStatus = (typeof runStatuses)[number];

export const isActive = (status: RunStatus): boolean => status === "running" || status === "waiting" || status === "stopping";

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

/** What runs and sessions have in common. */
interface Activity extends Totals {
  ref: string;
  session_id: string | null;
  agent: string;
  user_id: string;
  started_at: string;
  active_ms: number;
  memory_recalls: number;
  memory_saves: number;
  errors: number;
  warnings: number;
}

export interface Run extends Activity {
  run_id: string | null;
  session_ref: string;
  status: RunStatus;
  prompt: string;
  ended_at: string;
  steps: number;
  kinds: Partial<Record<Kind, number>> | null;
  duration_ms: number;
  review_ms: number;
  first_event_ms: number;
  slowest: { index: number; name: string; duration_ms: number } | null;
  estimated: boolean;
  stoppable: boolean;
  revision: number;
}

export interface Session extends Activity {
  title: string;
  runs: number;
  last_activity: string;
  last_status: RunStatus;
}

export interface Finding {
  code: string;
  severity: "error" | "warn";
  detail: string;
}

interface StepBase {
  id: string;
  depth: number;
  kind: Kind;
  name: string;
  status: string;
  start_ms: number;
  duration_ms: number;
  estimated?: boolean;
  noise?: boolean;
  counted?: "counted" | "below" | "missing";
  findings?: Finding[];
}

export interface LeanStep extends StepBase {
  tokens?: number;
}

export interface Step extends StepBase {
  index: number;
  agent?: string;
  model?: string;
  finish_reason?: string;
  usage: Partial<Totals> | null;
  cost_usd: number | null;
  cost_is_bound?: boolean;
  reports?: number;
  error?: string;
  input: unknown;
  output: unknown;
  system?: unknown;
  attributes?: Record<string, unknown>;
}

export interface Wait {
  start_ms: number;
  duration_ms: number;
}

/** A run with its steps in the lean form. */
export interface Outline extends Run {
  input: unknown;
  output: unknown;
  timeline: LeanStep[];
  waits: Wait[] | null;
  advice: { code: string; text: string }[] | null;
}

export interface Group extends Totals {
  name: string;
  runs: number;
  failures: number;
  mean_ms: number;
}

export interface Point extends Group {
  at: string;
  until: string;
}

export interface Overview {
  bucket_seconds: number;
  total: Group;
  series: Point[] | null;
  models: Group[] | null;
  tools: Group[] | null;
  agents: Group[] | null;
}

export interface Hit {
  run_ref: string;
  session_ref: string;
  step_id: string;
  kind: Kind | "";
  name: string;
  at: string;
  field: string;
  before: string;
  match: string;
  after: string;
}

export interface Diagnosis {
  healthy: boolean;
  first_bad_step: number | null;
  what_went_wrong: string;
  root_cause: string;
  suggested_fix: string;
  confidence: string;
  source: string;
  step_id?: string;
  model_error?: string;
}

export const roles = ["support", "viewer", "operator", "admin"] as const;
export type Role = (typeof roles)[number];

/** Who the server takes this browser for, and what it offers them. */
export interface Me {
  role: Role | "";
  name: string;
  expires_at?: string;
  token_required: boolean;
  version?: string;
  providers?: string[];
  playground_user?: string;
  events_url?: string;
  otlp_url?: string;
}

export interface Token {
  id: string;
  name: string;
  role: Role;
  created_at: string;
  expires_at: string | null;
  expired: boolean;
}
