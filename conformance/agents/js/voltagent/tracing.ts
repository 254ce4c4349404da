import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { VoltAgentObservability } from "@voltagent/core";

const spanProcessors = [new BatchSpanProcessor(new OTLPTraceExporter())];
export const observability = new VoltAgentObservability({ serviceName: "support-agent", spanProcessors });
