"""The hook changes agentmaker for a whole process, so each of these tests has a process of its own."""

from concurrent.futures import ThreadPoolExecutor

import pytest

TWO_RUNS = """
    import contextlib, sys
    import agentcol, agentcol.agentmaker, agentmaker, shop

    tracer, exporters = agentcol.Tracer(), [agentmaker.JsonlExporter("trace.jsonl"), agentmaker.SqliteExporter("trace.db")]
    if "hook" in sys.argv:
        agentcol.agentmaker.instrument(tracer)
    if "exporter" in sys.argv:
        exporters.append(tracer)
    theirs = agentmaker.Tracer(exporters=exporters)
    llm = shop.model(shop.calls("look_up", {"order": "A-1"}), "It shipped.", "one")
    agent = agentmaker.Agent("support", llm, tools=[shop.look_up], tracer=theirs)
    with tracer.run("Both") if "joined" in sys.argv else contextlib.nullcontext():
        agent.run("A-1?")
        agentmaker.MultiQueryExpander(llm, tracer=theirs).transform("a call outside agentmaker's runs")
        with contextlib.suppress(AssertionError):
            agent.run("The script has run out.")
    theirs.close()
"""


@pytest.mark.parametrize("way", ["hook", "exporter", "hook exporter", "hook joined", "exporter joined", "hook exporter joined"])
def test_agentmakers_own_files_add_nothing(collector, way):
    def figures():
        keys = ["ref", "steps", "llm_calls", "tool_calls", "total_tokens", "cost_usd", "duration_ms", "errors"]
        return sorted([str(run[key]) for key in keys] for run in collector.json("runs"))

    collector.python(TWO_RUNS, *way.split())
    before = figures()
    assert sum(run["total_tokens"] for run in collector.json("runs")) == 3000
    for name in ["trace.jsonl", "trace.db"]:
        collector.json("import", str(collector.folder / name))
        assert figures() == before


LOOPER = """
    import contextlib, sys, time
    import agentcol, agentmaker, shop

    @agentmaker.tool
    def wait() -> str:
        "Wait."
        time.sleep(0.05)
        return "not yet"

    tracer = agentcol.Tracer()
    llm = shop.model(*(shop.calls("wait", {}) for _ in range(2000)))
    agent = agentmaker.Agent("looper", llm, tools=[wait], max_turns=2000, tracer=agentmaker.Tracer(exporters=[tracer]))
    with tracer.run("Done yet?") if "joined" in sys.argv else contextlib.suppress(agentcol.Stopped):
        agent.run("Done yet?")
        print("it went on")
    print(llm.calls)
"""


@pytest.mark.parametrize("way", ["alone", "joined"])
def test_a_stop_ends_the_agent(collector, way):
    with ThreadPoolExecutor() as pool:
        printed = pool.submit(collector.python, LOOPER, way)
        collector.stop_at(4)
        calls = int(printed.result())
    run = collector.json("show")
    assert (run["status"], run["llm_calls"]) == ("stopped", calls)
