package trait

import (
	"slices"
	"strings"
)

// MayHold reports whether an attribute may be metadata, tags or tool definitions. Most records have none, and need not be read again.
func MayHold(key string) bool {
	_, rank := metadataName(key)
	return rank != 0 || definesTools(key) || copiesRequest(key)
}

// metadataName gives the name and rank of an attribute in which a framework
// passes on its user's metadata or tags, or rank 0. An object of them has no name.
func metadataName(key string) (name string, rank Rank) {
	switch key {
	case "metadata":
		return "", OfMetadata
	case "langsmith.span.tags", "mastra.tags", "tag.tags":
		return Tags, OfMetadata
	case "langfuse.trace.tags":
		return Tags, OfRun
	case "langfuse.release", "langfuse.version", "langfuse.environment":
		return strings.TrimPrefix(key, "langfuse."), OfMetadata
	case "langfuse.trace.metadata":
		return "", OfRun
	}
	if len(key) < len("mastra.metadata.") || strings.HasPrefix(key, "llm.") {
		return "", 0 // A flattened history has hundreds of these.
	}
	for _, source := range metadataPrefixes {
		if key[0] == source.prefix[0] && strings.HasPrefix(key, source.prefix) {
			name = key[len(source.prefix):]
			if isFrameworkMetadata(name) {
				return "", 0
			}
			return name, source.rank
		}
	}
	return "", 0
}

var metadataPrefixes = []struct {
	prefix string
	rank   Rank
}{
	{"ai.telemetry.metadata.", OfMetadata}, {"ai.settings.context.", OfMetadata},
	{"genkit:metadata:", OfMetadata},
	{"langfuse.trace.metadata.", OfRun}, {"langfuse.observation.metadata.", OfMetadata},
	{"langsmith.metadata.", OfMetadata},
	{"mastra.metadata.", OfMetadata}, {"mlflow.traceTag.", OfRun},
	{"traceloop.association.properties.", OfMetadata},
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// identities name the run, its session or its user, which a run has fields for.
const identities = `run_id runId session_id sessionId thread_id threadId conversation_id conversationId user_id userId resourceId `

// frameworkMetadata is what frameworks put among their users' metadata.
var frameworkMetadata = setOf(identities + `checkpoint_ns checkpoint_id versions is_langchain_root tool_call_id usage_metadata model model_name stream
	toolCallId toolName headers modelMetadata providerMetadata resumed resumedFromSpanId subtype context promptName`)

func isFrameworkMetadata(key string) bool {
	return frameworkMetadata[key] || slices.ContainsFunc([]string{"ls_", "lc_", "langgraph_", "LANGSMITH_", "LANGCHAIN_", "_", "agent:", "mlflow."},
		func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// withoutFrameworkTags drops the tags by which LangChain numbers and hides its steps.
func withoutFrameworkTags(tags string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(tags, ","), func(tag string) bool {
		return strings.Contains(tag, ":step:") || strings.HasPrefix(strings.TrimSpace(tag), "langsmith:")
	}), ",")
}

// namespace is the part of a key before its first dot or colon.
func namespace(key string) string {
	if i := strings.IndexAny(key, ".:"); i >= 0 {
		return key[:i]
	}
	return key
}

// instrumentationNames are the namespaces and keys of OpenTelemetry's conventions, of frameworks, and our own.
var instrumentationNames = setOf(identities + `agentcol _agentcol gen_ai step_index latency_ms traceparent
	client code db error event exception http messaging net network otel peer rpc server thread url user_agent
	ai llm input output openinference tool embedding retrieval reranker graph usage entity operation resource span metadata mcp
	agent_framework gcp gemini_cli genkit langfuse langsmith logfire mastra mlflow pydantic_ai smolagents spring traceloop voltagent workflow executor
	crew_key crew_id crew_inputs crew_agents crew_tasks task_key task_id kickoff_id flow_id flow_inputs
	model model_name agent_name final_result all_messages_events system_prompt tools slug
	prompt prompt_id prompt_length user_prompt user_prompt_length interaction turn installation`)

// frameworkKeys lie in namespaces that applications use too.
var frameworkKeys = setOf(`session.id conversation.id user.id enduser.id user.email user.account_id user.account_uuid
	agent.name agent.state agent.instructions agent.messages agent.messages.ui agent.stateSnapshot agent.workingMemory.enabled`)

// isApplications reports whether a span's attribute is, as far as its name shows, the application's own.
func isApplications(key string) bool {
	return !instrumentationNames[namespace(key)] && !frameworkKeys[key]
}

// resourcePlumbing is what SDKs detect about a process, and what a run has fields for.
var resourcePlumbing = setOf(identities + `agentcol telemetry process os container webengine langsmith logfire
	service.name service.instance.id host.id host.ip host.mac host.arch k8s.pod.uid`)

func isPlumbingOfResource(key string) bool {
	return resourcePlumbing[key] || resourcePlumbing[namespace(key)] || frameworkKeys[key]
}
