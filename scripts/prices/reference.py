"""Prints, as JSON lines, what genai-prices charges for calls to every model that it lists."""

import datetime
import json
from collections.abc import Iterator
from typing import Any

from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.types import ClauseOr, ClauseRegex, MatchLogic, ModelInfo, ModelPrice, Provider, StartDateConstraint

TEXT = {"input_tokens": 10_000, "output_tokens": 1_000}
CACHED = {**TEXT, "cache_read_tokens": 4_000, "cache_write_tokens": 2_000}
USAGES = [
    TEXT,
    {**CACHED, "cache_write_1h_tokens": 500, "output_reasoning_tokens": 300, "web_searches": 1, "storage_searches": 2},
    {**CACHED, "input_tokens": 300_000},
    {
        **CACHED,
        "input_audio_tokens": 1_500,
        "input_image_tokens": 900,
        "input_video_tokens": 700,
        "cache_audio_read_tokens": 400,
        "cache_image_read_tokens": 200,
        "output_audio_tokens": 300,
        "output_image_tokens": 200,
        "output_video_tokens": 100,
        "output_citation_tokens": 50,
    },
]
# For models that do not charge by the token.
MEASURES = {"audio_seconds": 90, "input_audio_seconds": 90, "input_document_pages": 12}
# A Wednesday, after the last price that the list foresees.
LATER = datetime.date(2030, 1, 2)


def names(clause: MatchLogic) -> Iterator[str]:
    """Yields the texts that a clause compares names with."""
    if isinstance(clause, ClauseOr):
        for part in clause.or_:
            yield from names(part)
    elif not isinstance(clause, ClauseRegex):
        yield from (text for text in vars(clause).values() if isinstance(text, str))


def moments(model: ModelInfo) -> Iterator[datetime.datetime]:
    """Yields times on both sides of each change of price, and in each daily window."""
    yield datetime.datetime.combine(LATER, datetime.time(12), datetime.UTC)
    for period in [] if isinstance(model.prices, ModelPrice) else model.prices:
        if isinstance(period.constraint, StartDateConstraint):
            start = datetime.datetime.combine(period.constraint.start_date, datetime.time(), datetime.UTC)
            yield from (start - datetime.timedelta(seconds=1), start)
        elif period.constraint is not None:
            yield datetime.datetime.combine(LATER, period.constraint.start_time)
            yield datetime.datetime.combine(LATER, period.constraint.end_time)


def calls(model: ModelInfo) -> Iterator[tuple[str, datetime.datetime, dict[str, int], dict[str, str]]]:
    later, *_ = times = list(moments(model))
    contexts = {json.dumps(v.when): v.when for v in model.price_variants or []}
    for name in dict.fromkeys([model.id, *names(model.match)]):
        yield name, later, TEXT | MEASURES, {}
    name = next((n for n in [model.id, *names(model.match)] if model.is_match(n)), model.id)
    for usage in USAGES:
        yield from ((name, time, usage | MEASURES, {}) for time in times)
        yield from ((name, later, usage | MEASURES, context) for context in contexts.values())


def priced(provider: Provider, model: ModelInfo) -> Iterator[dict[str, Any]]:
    for name, time, usage, context in calls(model):
        try:
            price = calc_price(Usage(**usage), name, provider_id=provider.id, genai_request_timestamp=time, price_context=context)
        except LookupError:
            continue  # An id, or a part of a name, that the model does not answer to.
        yield {"name": name, "time": time.isoformat(), "usage": usage, "when": context, "usd": float(price.total_price)}


if __name__ == "__main__":
    for provider in providers:
        for model in provider.models:
            print(json.dumps({"provider": provider.id, "model": model.id, "calls": list(priced(provider, model))}))
