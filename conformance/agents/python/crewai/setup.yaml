title: CrewAI
package: crewai
note: CrewAI's instrumentor reports no model calls, so add the one for your provider's SDK.
delegate:
  tool: ask_question_to_coworker
  arguments: {question: "What is the return policy?", context: A customer asks., coworker: expert}
gaps:
  - lacks: [pause]
    why: Approval is a hook that blocks before the tool, and leaves no span.
