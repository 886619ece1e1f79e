import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.harness import Clock, Shell, World
from tests.support.terminal import Account

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test sees the real home, zone or guards."""
    for name in [
        name for name in os.environ if name.startswith(("MUR_", "XDG_", "CLAUDE", "CODEX_", "GEMINI_", "LLM_"))
    ]:
        monkeypatch.delenv(name)
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def clock():
    return Clock("2026-09-01T08:00:00+00:00")  # a Tuesday


@pytest.fixture
def world(tmp_path, clock):
    """A real home with a runtime in this process, on a clock that the test moves."""
    world = World(tmp_path / "home", clock)
    yield world
    world.close()


@pytest.fixture
def agent(world):
    """The agent `mur`, with no runner."""
    return world.create("mur")


@pytest.fixture
def shell(tmp_path):
    """The installed command in real processes, on the real clock."""
    shell = Shell(tmp_path / "home")
    yield shell
    shell.close()


@pytest.fixture
def account(tmp_path):
    """The same, with nothing of this machine's in its environment."""
    account = Account(tmp_path)
    yield account
    account.close()


@pytest.fixture(scope="session")
def outside_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside test data is not beside this checkout")
    return folder
