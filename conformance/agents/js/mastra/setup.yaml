title: Mastra
package: "@mastra/core"
delegate: { tool: agent-expert, arguments: { prompt: "What is the return policy?" } }
