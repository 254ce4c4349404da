title: LangGraph with OpenInference
package: openinference-instrumentation-langchain
