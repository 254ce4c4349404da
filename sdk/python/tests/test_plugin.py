"""Each test runs pytest on a project of its own. No collector is running."""

import pytest

from conftest import free_addresses

AGENT = """
    import os
    import agentcol

    tracer = agentcol.Tracer(agent="support")

    def answer(prompt):
        with tracer.run(prompt):
            with agentcol.step("llm_call", model="gpt-4o", usage={"prompt_tokens": 900, "completion_tokens": 100}):
                pass
            with agentcol.step("tool_call", tool="refund", params={"order": os.environ.get("ORDER", "A-1"), "password": "blue-horse"}):
                pass
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("AGENTCOL_EVENTS_URL", f"http://{free_addresses(1)[0]}")
    pytester.makepyfile(agent=AGENT)

    def run(body, *args):
        pytester.makepyfile(test_agent=f"from agent import answer\n\ndef test_agent(agentcol_runs):\n    {body}")
        return pytester.runpytest_subprocess(*args)

    return run


def test_a_baseline_is_saved_masked_and_then_holds(run, pytester, monkeypatch):
    body = "answer('Refund A-1'); agentcol_runs.check(baseline='good/refund.jsonl', tools=['refund'], ignore_args=['password'])"
    run(body).stdout.fnmatch_lines(["*there is no baseline*--agentcol-update*", "*1 failed*"])
    run(body, "--agentcol-update").assert_outcomes(passed=1)
    saved = (pytester.path / "good/refund.jsonl").read_text()
    assert "A-1" in saved and "blue-horse" not in saved

    result = run(body)
    result.assert_outcomes(passed=1)
    result.stderr.no_fnmatch_line("*dropped*")
    monkeypatch.setenv("ORDER", "B-2")
    run(body).stdout.fnmatch_lines(["E*refund*B-2*", "*1 failed in*"])
    assert not list(pytester.path.rglob("*.db"))


@pytest.mark.parametrize(
    ("body", "failure"),
    [
        ("answer('Hi'); agentcol_runs.check(max_tokens=1000, max_cost=1, max_seconds=600, no_findings=['tool_loop'])", None),
        ("answer('Hi'); agentcol_runs.check(max_tokens=999)", "E*1*000 tokens*"),
        ("answer('Hi'); agentcol_runs.check(max_cost=0)", "E*cost*"),
        ("answer('Hi'); agentcol_runs.check()", "E*neither a baseline nor a limit*"),
        ("agentcol_runs.check(max_cost=1)", "E*recorded no run*"),
    ],
)
def test_limits(run, body, failure):
    run(body).stdout.fnmatch_lines([failure, "*1 failed in*"] if failure else ["*1 passed in*"])


def test_each_test_has_only_its_own_runs(run):
    run(
        "answer('Hi'); agentcol_runs.check(max_tokens=1000)\n\ndef test_next(agentcol_runs):\n    agentcol_runs.check(max_tokens=1000)"
    ).assert_outcomes(passed=1, failed=1)


def test_opentelemetry_spans_are_runs_too(pytester):
    pytester.makepyfile("""
        import pytest
        from opentelemetry.sdk.trace import TracerProvider

        def test_agent(agentcol_runs):
            call = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o", "gen_ai.usage.input_tokens": 700}
            TracerProvider().get_tracer("framework").start_span("chat", attributes=call).end()
            agentcol_runs.check(max_tokens=700)
            with pytest.raises(AssertionError, match="700 tokens"):
                agentcol_runs.check(max_tokens=699)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_pytest_starts_where_a_copy_hides_the_package(pytester):
    pytester.makepyfile(agentcol="COPY = True", test_other="import agentcol\ndef test_other(): assert agentcol.COPY")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
