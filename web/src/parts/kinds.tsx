import {
  Bot,
  Brain,
  Circle,
  Layers,
  type LucideIcon,
  OctagonAlert,
  Scale,
  Search,
  Shield,
  Sparkles,
  UserCheck,
  Workflow,
  Wrench,
} from "lucide-preact";
import type { Kind } from "../lib/types";

/** Each kind's icon, its label, and the noun that counts it. */
export const kinds: Record<Kind, { Icon: LucideIcon; label: string; one: string; many?: string }> = {
  llm: { Icon: Sparkles, label: "Model", one: "model call" },
  tool: { Icon: Wrench, label: "Tool", one: "tool" },
  memory: { Icon: Brain, label: "Memory", one: "memory", many: "memory" },
  retrieval: { Icon: Search, label: "Retrieval", one: "retrieval" },
  context: { Icon: Layers, label: "Context", one: "context", many: "context" },
  guardrail: { Icon: Shield, label: "Guardrail", one: "guardrail" },
  policy: { Icon: Scale, label: "Policy", one: "policy check" },
  agent: { Icon: Bot, label: "Agent", one: "agent" },
  node: { Icon: Workflow, label: "Node", one: "node" },
  review: { Icon: UserCheck, label: "Review", one: "review" },
  error: { Icon: OctagonAlert, label: "Error", one: "error step" },
  other: { Icon: Circle, label: "Other", one: "other", many: "other" },
};

export const allKinds = Object.keys(kinds) as Kind[];

export const kindOf = (kind: Kind) => (Object.hasOwn(kinds, kind) ? kinds[kind] : kinds.other);

export function KindIcon({ kind }: { kind: Kind }) {
  const { Icon, label } = kindOf(kind);
  return (
    <span class="kind-icon" data-kind={kind} title={label}>
      <Icon />
    </span>
  );
}
