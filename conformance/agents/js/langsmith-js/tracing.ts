import { trace } from "@opentelemetry/api";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { initializeOTEL } from "langsmith/experimental/otel/setup";

const langsmith = initializeOTEL({ globalTracerProvider: trace.getTracerProvider(), skipGlobalContextManagerSetup: true });
const sdk = new NodeSDK({ spanProcessors: [langsmith.DEFAULT_LANGSMITH_SPAN_PROCESSOR] });
sdk.start();
process.once("beforeExit", () => sdk.shutdown());
