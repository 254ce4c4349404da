"""An agent's loop, for the clients that only call a model."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import story

type Tool = Callable[..., str]
type Message = dict[str, Any]


@dataclass
class Loop:
    """Calls the model and the tools that it asks for, until it answers. api is the SDK's entry to the model."""

    api: Any
    instructions: str
    tools: list[Tool] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)

    def call(self, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """Give a tool's result, and whether it failed."""
        try:
            return next(tool for tool in self.tools if tool.__name__ == name)(**arguments), False
        except RuntimeError as error:
            return str(error), True


def schema(tool: Tool) -> Message:
    return {"type": "object", "properties": {name: {"type": "string"} for name in inspect.signature(tool).parameters}}


class ChatLoop(Loop):
    """Speaks OpenAI's chat API. api is a function like completions.create, with the model bound."""

    def run(self, prompt: str, streamed: bool = False) -> str:
        self.messages.append({"role": "user", "content": prompt})
        while True:
            text, calls = self.reply(streamed)
            if not calls:
                self.messages.append({"role": "assistant", "content": text})
                return text
            self.messages.append({"role": "assistant", "tool_calls": calls})
            for call in calls:
                result, _ = self.call(call["function"]["name"], json.loads(call["function"]["arguments"]))
                self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    def reply(self, streamed: bool) -> tuple[str, list[Message]]:
        request: Message = {"messages": [{"role": "system", "content": self.instructions}, *self.messages]}
        if self.tools:
            request["tools"] = [
                {"type": "function", "function": {"name": t.__name__, "parameters": schema(t)}} for t in self.tools
            ]
        if streamed:
            chunks = self.api(**request, stream=True, stream_options={"include_usage": True})
            pieces = [choice.delta for chunk in chunks for choice in chunk.choices]
        else:
            pieces = [self.api(**request).choices[0].message]
        calls: list[Message] = []
        for call in (call for piece in pieces for call in piece.tool_calls or []):
            if call.id:
                calls.append({"id": call.id, "type": "function", "function": {"name": call.function.name, "arguments": ""}})
            calls[-1]["function"]["arguments"] += call.function.arguments
        return "".join(piece.content or "" for piece in pieces), calls


class MessagesLoop(Loop):
    """Speaks Anthropic's API. api is the SDK's messages resource."""

    def run(self, prompt: str, streamed: bool = False) -> str:
        self.messages.append({"role": "user", "content": prompt})
        while True:
            blocks = self.reply(streamed)
            self.messages.append({"role": "assistant", "content": [block.to_dict() for block in blocks]})
            results = []
            for block in blocks:
                if block.type == "tool_use":
                    result, failed = self.call(block.name, block.input)
                    results.append({"type": "tool_result", "tool_use_id": block.id, "content": result, "is_error": failed})
            if not results:
                return str(blocks[-1].text)
            self.messages.append({"role": "user", "content": results})

    def reply(self, streamed: bool) -> Any:
        tools = [{"name": tool.__name__, "input_schema": schema(tool)} for tool in self.tools]
        request = {
            "model": story.CLAUDE,
            "max_tokens": 2048,
            "system": self.instructions,
            "tools": tools,
            "messages": self.messages,
        }
        if not streamed:
            return self.api.create(**request).content
        with self.api.stream(**request) as stream:
            return stream.get_final_message().content
