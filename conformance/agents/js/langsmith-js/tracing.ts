import { initializeOTEL } from "langsmith/experimental/otel/setup";

const { DEFAULT_LANGSMITH_SPAN_PROCESSOR } = initializeOTEL();
process.once("beforeExit", () => DEFAULT_LANGSMITH_SPAN_PROCESSOR.shutdown());
