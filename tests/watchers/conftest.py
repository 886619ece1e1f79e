import re
from functools import partial

import pytest

from tests.support.standins.site import Site
from tests.watchers.polling import Watcher


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)


@pytest.fixture
def site():
    yield (site := Site())
    site.close()


@pytest.fixture
def elsewhere():
    yield (site := Site())
    site.close()


@pytest.fixture
def watch(world, agent):
    """Adds the entry `w`, and returns a function that lets its next slot run."""

    def next_run():
        world.tick("1h")
        return agent.runs("w")[0]

    def add(watcher, *args, **fields):
        agent.add(name="w", every="1h", script=f"watch:{watcher}", args=list(args), **fields)
        return next_run

    return add


@pytest.fixture
def model(world):
    """A runner that fails while `down` is set, and keeps the news of each prompt that it answered."""

    async def model(request):
        if model.down:
            raise RuntimeError("overloaded")
        model.heard.append(re.findall(r"^\| - (.*)", request.prompt, re.MULTILINE))
        return "noted"

    model.down, model.heard = False, []
    world.use_runner(model)
    return model


@pytest.fixture
def watcher(tmp_path, monkeypatch):
    (tmp_path / "state").mkdir()
    return partial(Watcher, tmp_path / "state", monkeypatch)
