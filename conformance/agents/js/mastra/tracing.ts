import { Observability } from "@mastra/observability";
import { OtelExporter } from "@mastra/otel-exporter";

const endpoints = { traces: `${process.env.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces` };
const exporter = new OtelExporter({ provider: { custom: { endpoints, protocol: "http/protobuf" } } });
export const observability = new Observability({ configs: { otel: { serviceName: "support-agent", exporters: [exporter] } } });
