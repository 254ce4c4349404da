title: LangGraph with OpenInference
package: openinference-instrumentation-langchain
note: >-
  Anthropic's SDK reports its calls too, here in traces of their own. The variable turns that off, since nothing ties its report
  of a failed call to the run.
env:
  - ANTHROPIC_OPEN_TELEMETRY=false
