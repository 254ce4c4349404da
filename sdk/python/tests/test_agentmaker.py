import asyncio
from concurrent.futures import ThreadPoolExecutor

import agentmaker
import pytest
import shop
from agentmaker import Agent, AgentTool, CallableGuardrail, GuardrailTripwireError, RunCancelled, Scope, tool
from agentmaker.testing import MemoryCheckpointStore
from shop import calls, look_up, model, refund

import agentcol
from agentcol.agentmaker import instrument
from conftest import eventually

ORDER = {"order": "A-1"}


@pytest.fixture
def tracer(collector):
    shop.refunded.clear()
    tracer = instrument(agentcol.Tracer(collector.url))
    yield tracer
    tracer.close()
    assert tracer.dropped == 0


@pytest.fixture
def outline(tracer, collector):
    def outline(*run):
        tracer.close()
        return collector.outline(*run)

    return outline


def polite(text):
    return "fool" not in text


@tool(supports_parallel=True)
async def hang(order: str) -> str:
    """Never answer."""
    await asyncio.Event().wait()


def test_a_run_has_agentmakers_id_and_whole_content(outline, collector):
    agent = Agent("support", model(calls("look_up", ORDER), "It shipped."), tools=[look_up])
    result = agent.run("Where is A-1?", scope=Scope(session="chat-7", user="u1"))

    assert outline(result.run_id) == "completed: gpt-4o=success look_up=success gpt-4o=success"
    run = collector.json("show", result.run_id)
    assert (run["input"], run["output"], run["session_id"], run["agent"]) == ("Where is A-1?", "It shipped.", "chat-7", "support")
    assert (run["user_id"], run["total_tokens"], run["cost_usd"], run["finding_codes"]) == ("u1", 2000, 0.0065, [])
    first, lookup, last = run["timeline"]
    assert "Where is A-1?" in str(first["input"]) and "look_up" in str(first["output"]) and "It shipped." in str(last["output"])
    assert lookup["output"].count("on its way") == 20


@pytest.mark.parametrize("tools", [None, [look_up]])
def test_a_streamed_run(outline, collector, tools):
    assert "".join(Agent("support", model("Hello, and welcome."), tools=tools).stream_run("Hi")) == "Hello, and welcome."
    assert outline() == "completed: gpt-4o=success"
    run = collector.json("show")
    assert (run["output"], run["total_tokens"]) == ("Hello, and welcome.", 1000)
    assert "Hello, and welcome." in str(run["timeline"][0]["output"])


def test_a_stream_that_its_reader_leaves(outline, collector):
    stream = Agent("support", model("Hello, and welcome.")).stream_run("Hi")
    next(stream)
    stream.close()
    after = Agent("support", model("Hello.")).run("Hi again")
    assert outline(after.run_id) == "completed: gpt-4o=success"
    assert [collector.outline(run["ref"]) for run in collector.json("runs") if run["run_id"] != after.run_id] == [
        "stopped: gpt-4o=stopped"
    ]


@pytest.mark.parametrize("start", [lambda agent: agent.run("Hi"), lambda agent: list(agent.stream_run("Hi"))])
def test_a_model_that_fails(outline, start):
    with pytest.raises(AssertionError, match="exhausted"):
        start(Agent("support", model()))
    assert outline() == "failed: gpt-4o=error run_error=error"


@pytest.mark.parametrize(
    ("prompt", "answer", "want"),
    [
        ("You fool", "", "blocked: polite=blocked"),
        ("Hi", "Hi, fool", "blocked: polite=allowed gpt-4o=success output guardrail=blocked"),
    ],
)
def test_guardrails(outline, prompt, answer, want):
    checks = {
        "input_guardrails": [CallableGuardrail(polite)],
        "output_guardrails": [CallableGuardrail(lambda t: "fool" not in t)],
    }
    with pytest.raises(GuardrailTripwireError):
        Agent("support", model(answer), **checks).run(prompt)
    assert outline() == want


@pytest.mark.parametrize(
    ("policy", "want"),
    [({"max_tokens": 500}, "gpt-4o=success"), ({"max_llm_calls": 1}, "gpt-4o=success look_up=success")],
)
def test_a_limit_fails_the_run_but_no_call(outline, policy, want):
    agent = Agent("support", model(calls("look_up", ORDER)), tools=[look_up], run_policy=agentmaker.RunPolicy(**policy))
    with pytest.raises(agentmaker.RunLimitExceeded):
        agent.run("Hi")
    assert outline() == f"failed: {want} run_error=error"


def test_a_sub_agent_is_a_step(outline, collector):
    expert = Agent("expert", model(calls("look_up", ORDER), "Shipped."), tools=[look_up])
    Agent("support", model(calls("ask", {"task": "A-1?"}), "It shipped."), tools=[AgentTool(expert, name="ask")]).run("A-1?")
    inner = ">expert=success >>gpt-4o=success >>look_up=success >>gpt-4o=success"
    assert outline() == f"completed: gpt-4o=success ask=success {inner} gpt-4o=success"
    assert collector.json("summary")["total_tokens"] == 4000


def test_a_plan_whose_executor_waits_for_approval(outline):
    llm, tools = model('{"steps": ["refund"]}', calls("refund", ORDER), "Done.", "Refunded."), agentmaker.ToolRegistry()
    tools.register(refund)
    agent = agentmaker.PlanAgent("p", llm, tool_registry=tools, checkpoint_store=MemoryCheckpointStore())
    assert agent.run("Refund A-1").interrupted
    agent.resume(True)
    assert outline() == (
        "completed: gpt-4o=success p-executor=success >gpt-4o=success refund=approved "
        "p-executor=success >refund=success >gpt-4o=success gpt-4o=success"
    )


def test_a_model_call_of_a_component_with_no_tracer_counts(outline, collector):
    @tool
    def search(order: str) -> str:
        """Search."""
        return str(agentmaker.MultiQueryExpander(model("one\ntwo")).transform(order))

    Agent("support", model(calls("search", ORDER), "Done."), tools=[search]).run("A-1?")
    assert outline() == "completed: gpt-4o=success search=success >gpt-4o=success gpt-4o=success"
    assert collector.json("summary")["total_tokens"] == 3000


@pytest.mark.parametrize(
    ("approve", "want"), [(True, "refund=approved refund=success"), (False, "refund=rejected refund=rejected")]
)
def test_a_review_that_another_process_ends(tracer, collector, approve, want):
    path = str(collector.folder / "checkpoints.db")
    agent = Agent(
        "support", model(calls("refund", ORDER)), tools=[refund], checkpoint_store=agentmaker.SqliteCheckpointStore(path)
    )
    agent.run("Refund A-1")
    tracer.close()
    assert collector.outline() == "waiting: gpt-4o=success refund=running"

    collector.python(f"""
        import agentcol.agentmaker, agentmaker, shop
        agentcol.agentmaker.instrument()
        store = agentmaker.SqliteCheckpointStore({path!r})
        agentmaker.Agent("support", shop.model("Done."), tools=[shop.refund], checkpoint_store=store).resume({approve})
    """)
    assert collector.outline() == f"completed: gpt-4o=success {want} gpt-4o=success"
    run = collector.json("show")
    assert run["review_ms"] > 0 and (run["input"], run["output"]) == ("Refund A-1", "Done.")
    assert len(collector.json("runs")) == 1


def test_a_review_that_is_decided_in_parts(outline):
    llm = model(calls("refund", ORDER, {"order": "A-2"}), "Done.")
    agent = Agent("support", llm, tools=[refund], checkpoint_store=MemoryCheckpointStore())
    first = agent.run("Refund both").interrupt.pendings[0]
    assert agent.resume({first.call_id: True}).interrupted
    agent.resume(False)
    assert sorted(outline().split()) == sorted(
        ["completed:", "gpt-4o=success", "gpt-4o=success"]
        + [f"refund={status}" for status in ("approved", "unfinished", "success", "rejected", "rejected")]
    )


def test_a_confirmation_is_a_review(outline):
    Agent("support", model(calls("refund", ORDER), "Done."), tools=[refund], confirm=lambda *_: True).run("Refund A-1")
    assert outline() == "completed: gpt-4o=success refund=success >refund=approved gpt-4o=success"
    assert shop.refunded == ["A-1"]


def test_concurrent_runs_stay_apart(outline):
    async def both():
        agents = [Agent(name, model(calls("look_up", ORDER), "Done."), tools=[look_up]) for name in "ab"]
        return await asyncio.gather(*(agent.arun("A-1?") for agent in agents))

    for result in asyncio.run(both()):
        assert outline(result.run_id) == "completed: gpt-4o=success look_up=success gpt-4o=success"


def stopped_at(collector, steps, work):
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(collector.stop_at, steps)
        try:
            return work()
        finally:
            asked.result()


def test_a_stop_interrupts_a_sub_agents_parallel_tools(outline, collector):
    expert = Agent("expert", model(calls("hang", ORDER, ORDER), "unreached"), tools=[hang])
    agent = Agent("support", model(calls("ask", {"task": "A-1?"}), "Hello."), tools=[AgentTool(expert, name="ask")])
    with pytest.raises(RunCancelled, match="asked to stop"):
        stopped_at(collector, 6, lambda: agent.run("A-1?"))
    assert (agent.llm.calls, expert.llm.calls) == (1, 1)
    [stopped] = collector.json("runs")
    assert agent.run("Hi").final_output == "Hello."
    assert (
        outline(stopped["ref"])
        == "stopped: gpt-4o=success ask=stopped >expert=stopped >>gpt-4o=success >>hang=stopped >>hang=stopped"
    )


def test_a_stop_interrupts_a_stream(outline, collector):
    async def stream(*_, **__):
        yield "Hel"
        await asyncio.Event().wait()

    agent = Agent("support", model())
    agent.llm.stream = stream
    with pytest.raises(RunCancelled):
        stopped_at(collector, 1, lambda: list(agent.stream_run("Hi")))
    assert outline() == "stopped: gpt-4o=stopped"


def test_a_stop_while_waiting_forbids_the_approved_tool(tracer, collector):
    agent = Agent("support", model(calls("refund", ORDER), "Hello."), tools=[refund], checkpoint_store=MemoryCheckpointStore())
    run_id = agent.run("Refund A-1").run_id
    collector.stop_at(2)
    with pytest.raises(RunCancelled):
        agent.resume(True)
    assert shop.refunded == []
    assert agent.run("Hi").final_output == "Hello."
    eventually(lambda: collector.outline(run_id) == "stopped: gpt-4o=success refund=approved")


def test_inside_a_run_an_agent_is_a_step_and_a_stop_ends_the_block(tracer, outline, collector):
    def work():
        with tracer.run("Both", run_id="outer"):
            Agent("first", model("Hello.")).run("Hi")
            Agent("second", model(calls("hang", ORDER)), tools=[hang]).run("A-1?")
            pytest.fail("the block went on")

    stopped_at(collector, 5, work)
    assert outline("outer") == "stopped: first=success >gpt-4o=success second=stopped >gpt-4o=success >hang=stopped"


def test_attributes_and_labels(collector):
    tracer = instrument(agentcol.Tracer(collector.url, attributes={"version": "7"}))

    @tool
    def rank(order: str) -> str:
        """Rank the customer."""
        agentcol.set_attributes({"tier": "gold"})
        return "gold"

    result = Agent("support", model(calls("rank", ORDER), "Done."), tools=[rank]).run("A-1?")
    tracer.label(result.run_id, "outcome", "good")
    tracer.close()
    [run] = collector.json("runs", "--where=tier=gold", "--where=version=7", "--where=label.outcome=good")
    assert (run["run_id"], run["steps"]) == (result.run_id, 3)
