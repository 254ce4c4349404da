title: VoltAgent
package: "@voltagent/core"
delegate: { tool: delegate_task, arguments: { task: "What is the return policy?", targetAgents: [expert] } }
gaps:
  - lacks: [calls]
    turns: [tools, stream, delegate]
    why: One span covers a loop of calls, though the agent's span has all their tokens.
