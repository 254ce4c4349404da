title: CrewAI
package: crewai
note: CrewAI's instrumentor reports no model calls, so add the one for your provider's SDK.
delegate:
  tool: ask_question_to_coworker
  arguments: {question: "What is the return policy?", context: A customer asks., coworker: expert}
skips:
  approval: A crew cannot pause at a tool call. It takes a person's feedback only on a finished task.
