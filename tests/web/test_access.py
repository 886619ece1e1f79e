"""Reaching the page: by keyboard, with a screen reader, and from a phone through an HTTPS proxy."""

import asyncio
import os
import re
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.harness import put, wait_for
from tests.support.web_server import Served

pytestmark = pytest.mark.xdist_group("browsers")  # so that only one worker starts them

expect.set_options(timeout=30_000)


def test_axe_finds_nothing_serious_on_any_page(browser, served, own):
    axe = Path(os.environ.get("AXE_CORE", ""))
    if not axe.is_file():
        pytest.skip("this needs AXE_CORE to be the path of axe.min.js, from the npm package axe-core")
    entry = own.add(every="weekday at 9", message="Stand-up")
    for each in (entry, own.add(every="1d", exec="exit 3")):
        run = served.api.post(f"/api/entries/{own.name}/{each.id}/fire").json()
    proposal = own.propose(cron="0 9 * * *", message="Pills", asked_for="every day at 9pm")
    paths = [f"{name}?agent={own.name}" for name in ("", "week", "entries", "inbox", "runs", "cost")]
    paths += [f"entries/{own.name}/{entry.id}?edit=1", f"proposals/{own.name}/{proposal.id}"]
    paths += [f"runs/{own.name}/{run['id']}", f"agents/{own.name}", "zone", "health"]
    found = []
    with browser.new_context(timezone_id="UTC") as context:
        context.add_init_script(path=axe)
        page = context.new_page()
        page.goto(served.url.replace("/?", "/zone?"))
        for path in paths:
            page.goto(f"{served.base}/{path}")
            for scheme, width, only in (("light", 1280, {}), ("dark", 390, {"runOnly": ["color-contrast"]})):
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size({"width": width, "height": 844})
                options = {"resultTypes": ["violations"], "preload": False, **only}
                violations = page.evaluate("async (options) => (await axe.run(options)).violations", options)
                serious = [each for each in violations if each["impact"] in ("serious", "critical")]
                found += [(path, scheme, each["id"], each["nodes"][0]["html"]) for each in serious]
                assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    assert found == []


def test_adding_skipping_accepting_and_choosing_a_zone_need_only_the_keyboard(page, served, own):
    def tab_to(target):
        expect(target).to_be_enabled()
        for _ in range(80):
            page.keyboard.press("Tab")
            if target.evaluate("(it) => it === document.activeElement"):
                return page.keyboard
        pytest.fail(f"Tab never reaches {target}")

    page.goto(f"{served.base}/entries/new?agent={own.name}")
    tab_to(page.locator("[name=message]")).type("Tea")
    tab_to(page.get_by_role("radio", name="In words")).press("ArrowRight")
    page.keyboard.press("ArrowRight")
    tab_to(page.get_by_role("checkbox", name="Tue")).press("Space")
    tab_to(page.locator("[name=time]")).type("0430P")
    expect(page.locator(".preview")).to_contain_text("every Tuesday at")
    tab_to(page.get_by_role("button", name="Add")).press("Enter")
    tab_to(page.locator(".occurrence summary").first).press("Enter")
    tab_to(page.get_by_role("button", name="Skip this one")).press("Enter")
    expect(page.locator(".outcome")).to_contain_text("Skipped")

    own.propose(at="2099-03-04T10:00", message="Dentist")
    page.goto(f"{served.base}/zone?back=/proposals?agent={own.name}")
    tab_to(page.locator("[name=tz]")).type("UTC\n")
    expect(page.locator(".firing")).to_contain_text("01:00")
    page.context.clear_cookies(name="mur-zone")
    tab_to(page.get_by_role("button", name="Accept")).press("Enter")
    expect(page.locator(".outcome")).to_contain_text("Accepted.")
    assert [entry.message for entry in own.entries()] == ["Tea", "Dentist"]


@contextmanager
def https_proxy(listener, port, folder):
    """Takes TLS off each connection to `listener`, and passes its bytes on to a port of this machine."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    subprocess.run([*request, "-subj", "/CN=sched.test", "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    async def copy(source, target):
        with suppress(OSError):
            while data := await source.read(65536):
                target.write(data)
        target.close()

    async def relay(from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(from_browser, to_server), copy(from_server, to_browser))

    async def serve():
        server = await asyncio.start_server(relay, sock=listener, ssl=tls)
        await asyncio.to_thread(finished.wait)
        server.close()

    finished = threading.Event()
    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


@pytest.mark.skipif(not shutil.which("openssl"), reason="this needs `openssl` on PATH")
def test_a_notices_link_leads_through_an_https_proxy_to_the_accepted_card(browser, shell, tmp_path):
    listener = socket.create_server(("127.0.0.1", 0))
    public = f"https://sched.test:{listener.getsockname()[1]}/sched"
    put(shell.home / "config.yaml", f"public_url: {public}")
    served = Served(shell)
    mur = served.create("mur")
    mur.propose(every="weekday at 8:30", message="Stand-up")
    link = re.search(r"https://\S+", wait_for(mur.notices)[0])[0]
    phone = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "timezone_id": "UTC"}

    with (
        https_proxy(listener, int(served.base.rpartition(":")[2]), tmp_path),
        browser.new_context(ignore_https_errors=True, **phone) as context,
    ):
        page = context.new_page()
        page.goto(link)
        page.get_by_label("Token").fill(served.token)
        page.get_by_role("button", name="Sign in").tap()
        page.wait_for_url(link)
        page.wait_for_selector("main#main")
        page.wait_for_load_state()
        page.get_by_role("button", name="Accept").tap()
        expect(page.locator(".outcome")).to_contain_text("Accepted.")
        assert [each["secure"] for each in context.cookies() if each["httpOnly"]] == [True]

    assert link.startswith(f"{public}/proposals/mur/")
    assert [entry.message for entry in mur.entries()] == ["Stand-up"]
    served.stop()
