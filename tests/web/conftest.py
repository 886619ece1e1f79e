"""One server with a runtime, and one of each browser, for all the tests that a worker runs here."""

import shutil
import uuid

import pytest
from playwright.sync_api import sync_playwright

from mur_sched.actions.owner import agent_folders
from tests.support.harness import Shell
from tests.support.web_server import Served
from tests.web.browsers import ZONE, Chromium, Firefox

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP sched.test 127.0.0.1",
    "--no-proxy-server",
]


@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("this needs `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    with pytest.MonkeyPatch.context() as environment:
        environment.delenv("MUR_AGENT", raising=False)
        environment.setenv("TZ", "UTC")
        served = Served(Shell(tmp_path_factory.mktemp("served")), "--run")
    yield served
    assert served.token not in served.stop()


@pytest.fixture(scope="package")
def chromium(browser, served):
    with browser.new_context(has_touch=True, timezone_id=ZONE) as context:
        yield signed_in(Chromium(context, served.base), served)


@pytest.fixture(scope="package")
def firefox(served, tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("this needs `firefox-esr` or `firefox` on PATH")
    screen = Firefox(program, tmp_path_factory.mktemp("firefox"))
    try:
        yield signed_in(screen, served)
    finally:
        screen.close()


def signed_in(screen, served):
    screen.open(served.url)
    screen.sees("#zone-name", ZONE)
    return screen


@pytest.fixture(params=["chromium 1280", "chromium 390", "firefox 1280", "firefox 390"])
def any_screen(request, own):
    """Each browser at each width, with touch at the narrow one. It leaves the page before `own` is removed."""
    name, width = request.param.split()
    screen = request.getfixturevalue(name)
    screen.resize(int(width))
    yield screen
    screen.leave()


@pytest.fixture
def page(chromium, own):
    """Playwright's side of the Chromium that is signed in already, at a desktop's width."""
    chromium.resize(1280)
    yield chromium.page
    chromium.leave()


@pytest.fixture
def own(served):
    """An agent that only this test uses. It is removed afterwards, since each page reads every agent."""
    agent = served.create(f"own-{uuid.uuid4().hex[:8]}", tz=ZONE)
    yield agent
    agent_folders.remove(served.home, agent.name)
