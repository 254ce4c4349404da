import pytest

from agent import answer


def test_answer(agentcol_runs):
    answer()
    agentcol_runs.check(max_tokens=100)
    with pytest.raises(AssertionError, match="100 tokens"):
        agentcol_runs.check(max_tokens=99)
