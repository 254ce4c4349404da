title: smolagents
package: smolagents
delegate: {tool: ask_expert, arguments: {task: "What is the return policy?"}}
answer_tool: final_answer
skips:
  approval: It has no approval of tool calls.
gaps:
  - lacks: [cache, reasoning]
    turns: [stream]
    why: A streamed call keeps only its input and output counts.
