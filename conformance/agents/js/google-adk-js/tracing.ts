import "./otel.ts";
