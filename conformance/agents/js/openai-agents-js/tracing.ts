import "./otel.ts";
import { OpenAIAgentsInstrumentation } from "@arizeai/openinference-instrumentation-openai-agents";
import * as agents from "@openai/agents";

new OpenAIAgentsInstrumentation().manuallyInstrument(agents);
