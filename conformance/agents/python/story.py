"""What the Python agents share: the shop's tools, and the loop that takes each turn from the scripted model."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.request import urlopen

MODEL_URL = os.environ["MODEL_URL"]
GPT = "gpt-5-mini"
CLAUDE = "claude-haiku-4-5"
GEMINI = "gemini-2.5-flash"
SUPPORT = "You help the customers of a kitchen shop."
EXPERT = "You are the returns expert of a kitchen shop."


def get_order(order_id: str) -> str:
    """Look up an order.

    Args:
        order_id: The order's number.
    """
    return f"{order_id}: {'shipped' if order_id == 'A-1001' else 'packing'}"


def check_stock(item: str) -> str:
    """Say whether an item is in stock.

    Args:
        item: The item's name.
    """
    raise RuntimeError("the warehouse is offline")


def refund_order(order_id: str) -> str:
    """Refund an order.

    Args:
        order_id: The order's number.
    """
    return f"{order_id}: refunded"


@dataclass
class Turn:
    name: str
    prompt: str
    session: str

    @property
    def streamed(self) -> bool:
        return self.name == "stream"


def _post(step: str, text: str = "") -> Any:
    with urlopen(f"{MODEL_URL}/story/{step}", text.encode()) as response:
        return json.load(response)


def approve() -> bool:
    """Wait for a person's approval."""
    return bool(_post("approve"))


def play(ask: Callable[[Turn], str]) -> None:
    """Have ask answer each turn of the story."""
    answer = ""
    while fields := _post("next", answer):
        turn = Turn(**fields)
        try:
            answer = ask(turn)
        except Exception:
            if turn.name != "failure":
                raise
            answer = ""


def play_async(ask: Callable[[Turn], Awaitable[str]]) -> None:
    """Like play, with one event loop for the whole story."""

    async def answer(turn: Turn) -> str:
        return await ask(turn)

    with asyncio.Runner() as runner:
        play(lambda turn: runner.run(answer(turn)))
