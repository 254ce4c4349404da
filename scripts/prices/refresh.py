"""Writes the built-in prices from the installed genai-prices, and what it lacks from LiteLLM's price file.

usage: refresh.py FOLDER
"""

import dataclasses
import datetime
import json
import math
import re
import sys
import urllib.request
from collections.abc import Iterator
from decimal import Decimal
from importlib import metadata
from pathlib import Path
from typing import Any

from genai_prices.data import providers
from genai_prices.types import ModelPrice

# The fields of genai-prices that pricing does not need.
PROSE = {"name", "description", "price_comments", "pricing_urls", "extractors", "context_window", "deprecated"}

# genai-prices' name for each LiteLLM provider whose factors are taken.
HOSTS = {
    "anthropic": "anthropic",
    "azure": "azure",
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "openai": "openai",
    "vertex_ai": "google",
    "vertex_ai-anthropic_models": "google",
    "vertex_ai-language-models": "google",
    "xai": "x-ai",
}
# The same for the providers whose models are taken where genai-prices lacks them.
FILLED = {
    "anthropic": "anthropic",
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "nebius": "nebius",
    "openai": "openai",
    "xai": "x-ai",
    "zai": "zai",
}
RATES = {
    "input_mtok": "input_cost_per_token",
    "output_mtok": "output_cost_per_token",
    "cache_read_mtok": "cache_read_input_token_cost",
    "cache_write_mtok": "cache_creation_input_token_cost",
    "cache_write_1h_mtok": "cache_creation_input_token_cost_above_1hr",
    "input_audio_mtok": "input_cost_per_audio_token",
    "output_audio_mtok": "output_cost_per_audio_token",
}
BY_ID = {p.id: p for p in providers}
TIERS = {"batch": "batches", "flex": "flex", "priority": "priority"}
TOKEN_COSTS = ("input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost")


def plain(value: Any) -> Any:
    """Gives a part of the package's data in the form that genai-prices publishes as JSON."""
    if dataclasses.is_dataclass(value) or isinstance(value, ModelPrice):
        fields = vars(value).items()
        return {k.rstrip("_"): plain(v) for k, v in fields if v is not None and k not in PROSE and k[0] != "_"}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value


def released(package: metadata.Distribution) -> str:
    """Gives the day on which a package came out, which only PyPI knows."""
    accept = {"Accept": "application/vnd.pypi.simple.v1+json"}
    request = urllib.request.Request(f"https://pypi.org/simple/{package.name}/", headers=accept)
    with urllib.request.urlopen(request, timeout=60) as reply:
        files = json.load(reply)["files"]
    return next(str(f["upload-time"])[:10] for f in files if f"-{package.version}-" in f["filename"])


def tier_factors(entry: dict[str, Any]) -> Iterator[tuple[str, float]]:
    """Yields the tiers that change all of a model's token rates by one factor."""
    for tier, suffix in TIERS.items():
        ratios = [entry[f"{k}_{suffix}"] / entry[k] for k in TOKEN_COSTS if entry.get(k) and f"{k}_{suffix}" in entry]
        if ratios and all(math.isclose(ratio, ratios[0], rel_tol=0.005) for ratio in ratios):
            yield tier, round(ratios[0], 4)


def region_factors(entry: dict[str, Any]) -> Iterator[tuple[str, float]]:
    """Yields the factors of regional endpoints. OpenAI and Vertex charge none for older models."""
    source = entry["litellm_provider"]
    if source == "openai":
        for region in ("us", "eu"):
            yield region, entry.get(f"regional_processing_uplift_multiplier_{region}", 1)
        yield "gov", entry.get("fedramp_uplift_multiplier", 1)
    elif source.startswith("vertex_ai"):
        yield "regional", entry.get("regional_endpoint_uplift_multiplier", 1)
    elif source == "anthropic" and "us" in entry.get("provider_specific_entry", {}):
        yield "us", entry["provider_specific_entry"]["us"]


def factors(litellm: dict[str, Any]) -> dict[str, dict[str, float]]:
    """Gives the factors by host/model. Where LiteLLM has several names for a model, the shortest counts."""
    found: dict[str, dict[str, float]] = {}
    for name in sorted(litellm, key=lambda n: (len(n), n)):
        entry = litellm[name]
        host = HOSTS.get(entry.get("litellm_provider"))
        # Only a Vertex entry says what Vertex charges, and LiteLLM keeps those up to date under this prefix.
        if host is None or entry["litellm_provider"].startswith("vertex_ai") and not name.startswith("vertex_ai/"):
            continue
        if model := BY_ID[host].find_model(name.split("/", 1)[-1], all_providers=providers):
            for key, factor in (*tier_factors(entry), *region_factors(entry)):
                found.setdefault(f"{host}/{model.id}", {}).setdefault(key, factor)
    return dict(sorted(found.items()))


def rate(entry: dict[str, Any], key: str) -> Any:
    """Gives one of LiteLLM's rates as genai-prices would write it, with its steps for long contexts."""
    steps = ((re.fullmatch(key + r"_above_(\d+)k_tokens", k), usd) for k, usd in entry.items())
    tiers = [{"start": int(found[1]) * 1000, "price": round(usd * 1e6, 6)} for found, usd in steps if found]
    base = round(entry[key] * 1e6, 6)
    return {"base": base, "tiers": tiers} if tiers else base


def missing_models(litellm: dict[str, Any]) -> list[dict[str, Any]]:
    """Gives, as providers of genai-prices, the text models that only LiteLLM lists."""
    found: dict[str, dict[str, Any]] = {}
    for key, entry in sorted(litellm.items()):
        host = FILLED.get(entry.get("litellm_provider"))
        if host is None or entry.get("mode") not in ("chat", "responses", "embedding") or not entry.get("input_cost_per_token"):
            continue
        name = key.removeprefix(entry["litellm_provider"] + "/").lower()
        if host not in BY_ID or not BY_ID[host].find_model(name):
            prices = {ours: rate(entry, theirs) for ours, theirs in RATES.items() if entry.get(theirs)}
            match = {"starts_with" if name.startswith("ft:") else "equals": name}
            found.setdefault(host, {})[name] = {"id": name, "match": match, "prices": prices}
    return [{"id": host, "models": list(models.values())} for host, models in sorted(found.items())]


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def with_lines(whole: dict[str, Any], key: str, lines: Iterator[str]) -> str:
    """Writes an object with each item of one list on its own line, so that a refresh gives a diff that can be read."""
    head = compact({k: v for k, v in whole.items() if k != key})[:-1]
    return f'{head},"{key}":[\n' + ",\n".join(lines) + "\n]}"


def list_text(package: metadata.Distribution, listed: list[dict[str, Any]]) -> str:
    head = {"date": released(package), "source": f"{package.name} {package.version}"}
    return with_lines(head, "providers", (with_lines(p, "models", map(compact, p["models"])) for p in listed)) + "\n"


def main(folder: Path) -> None:
    genai, litellm = metadata.distribution("genai-prices"), metadata.distribution("litellm")
    table = json.loads(Path(str(litellm.locate_file("litellm/model_prices_and_context_window_backup.json"))).read_bytes())
    lines = (f"{compact(k)}:{compact(v)}" for k, v in factors(table).items())
    files = {
        "prices.json": list_text(genai, plain(providers)),
        "supplement.json": list_text(litellm, missing_models(table)),
        "factors.json": "{\n" + ",\n".join(lines) + "\n}\n",
        **{f"LICENSE.{package.name}": package.read_text("licenses/LICENSE") or "" for package in (genai, litellm)},
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
