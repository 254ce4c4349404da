title: smolagents
package: smolagents
delegate: {tool: ask_expert, arguments: {task: "What is the return policy?"}}
answer_tool: final_answer
skips:
  approval: It cannot pause at a tool call.
gaps:
  - {lacks: cache, turns: [stream], why: A streamed call keeps only its input and output counts.}
  - {lacks: reasoning, turns: [stream], why: A streamed call keeps only its input and output counts.}
