"""The pytest plugin. It is outside the package, so that pytest still starts where a copy of agentcol.py hides that."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from agentcol.testing import Runs


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("agentcol").addoption(
        "--agentcol-update", action="store_true", help="save each test's runs as the baseline that its check names"
    )


@pytest.fixture
def agentcol_runs(request: pytest.FixtureRequest) -> Iterator["Runs"]:
    """The agent runs of this test. Call its check() to judge them; no collector is needed."""
    from agentcol.testing import capture

    with capture(update=request.config.getoption("--agentcol-update")) as runs:
        yield runs
