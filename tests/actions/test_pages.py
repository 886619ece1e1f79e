"""What the pages say and what their forms do, on a clock that the test moves.

They are not in tests/web, since a World cannot run while Playwright holds the event loop.
"""

import html
import re

import pytest
from fastapi import Request
from fastapi.testclient import TestClient

from mur_sched.actions.entry_list import entry_list
from mur_sched.actions.listing import PagedQueries, Paging
from mur_sched.actions.owner import agent_folders
from mur_sched.web.app import build_app
from mur_sched.web.auth import Authenticator
from mur_sched.web.rendering import render
from mur_sched.web.state import AppState

TOKEN = "a-token"


class Pages(TestClient):
    """As read in London, where it is 09:00."""

    def __init__(self, home, public_url=None):
        app = build_app(AppState(PagedQueries(home), Authenticator(TOKEN, 80, public_url)))
        headers = {"Authorization": f"Bearer {TOKEN}", "Cookie": "mur-zone=Europe/London"}
        super().__init__(app, base_url="http://127.0.0.1", headers=headers)

    def main(self, path):
        return re.search(r"(?s)<main.*</main>", self.get(path).text)[0]

    def read(self, path):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", self.main(path))).split())

    def press(self, path, label):
        """Send the form that has this button, and follow the answer."""
        (form,) = [each for each in re.findall(r"(?s)<form.*?</form>", self.main(path)) if f">{label}</button>" in each]
        fields = {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="(.*?)"', form)}
        answer = self.post(re.search(r'action="(.*?)"', form)[1], data=fields)
        assert answer.status_code == 200, answer.text

    def follow(self, path, label):
        return html.unescape(re.search(rf'href="([^"]*)">{label}</a>', self.main(path))[1])


@pytest.fixture
def pages(world):
    return Pages(world.home)


def test_notice_of_a_failed_delivery_has_a_button_and_no_command(world, agent, pages):
    agent.write_profile("lifecycle: {schedule: [{id: tea, every: 1h, message: Tea, deliver: [gone]}]}")
    world.tick()
    world.tick("1h")
    assert "`mur-sched channel resend gone`" in agent.notices()[-1]

    assert "Delivery of a result to gone is waiting" in pages.read("/inbox")
    assert "resend" not in pages.read("/inbox")
    assert pages.follow("/inbox", "Open Health") == "/health"
    pages.press("/inbox", "Send again")


def test_suspended_entry_is_resumed_from_its_notice(world, agent, pages):
    entry = agent.add(every="1h", exec="exit 3", max_failures=1)
    world.tick("1h")
    assert "is suspended" in pages.read("/inbox") and "mur-sched" not in pages.read("/inbox")

    pages.press("/inbox", "Resume")

    assert agent.entry(entry.id).state == "active"


def test_one_off_that_left_the_profile_is_restored_from_its_notice(world, agent, pages):
    agent.add(in_="1d", message="Dentist")
    world.tick()
    agent.write_profile("lifecycle: {schedule: []}")
    world.tick("1m")
    world.tick("1h")
    shown = pages.read("/inbox")
    assert "no longer in the profile" in shown and "mur-sched" not in shown and "Open the entry" not in shown

    pages.press("/inbox", "Restore")

    assert [entry.message for entry in agent.entries()] == ["Dentist"]


def test_command_in_an_agents_text_makes_no_button(world, agent, pages):
    agent.add(in_="1m", message="To undo that, run `mur-sched resume mur`.")
    world.tick("3d")

    assert "mur-sched resume mur" in pages.read("/inbox")
    assert "/resume" not in pages.main("/inbox")


@pytest.mark.parametrize(
    ("path", "label", "target"),
    [
        ("/entries/mur/nothing", "See its entries", "/entries?agent=mur"),
        ("/inbox/mur/7", "Open the inbox", "/inbox?agent=mur"),
    ],
)
def test_refusal_has_a_link_in_place_of_a_command(agent, pages, path, label, target):
    assert pages.follow(path, label) == target
    assert "mur-sched" not in pages.read(path)


def test_only_a_notice_of_present_trouble_says_see_what_to_do(world, agent, pages):
    entry = agent.add(every="1h", exec="exit 3")
    world.tick("1h")
    assert "Fire now" in pages.read(pages.follow("/inbox", "See what to do"))

    agent.update(entry.id, exec="true")
    world.tick("1h")

    assert "has recovered" in pages.read("/inbox")
    assert "See what to do" not in pages.read("/inbox")


def test_turn_that_fails_for_want_of_a_runner_leads_to_the_settings(world, agent, pages):
    agent.add(every="1h", kind="turn", message="News")
    world.tick("1h")

    for path in ("/", pages.follow("/inbox", "See what to do")):
        assert pages.follow(path, "Choose one in the settings") == "/agents/mur"
    assert "Choose one in the settings. See the run" in pages.read("/") and "mur-sched" not in pages.read("/")


def test_missed_run_says_why(world, agent, pages):
    agent.add(at="2026-09-01T10:00", message="Dentist")
    world.tick("2026-09-04T12:00:00+00:00")

    shown = pages.read(pages.follow("/inbox", "See what to do"))

    assert "the computer was off or asleep, or mur-sched was not running" in shown
    assert "back, on Fri 4 Sep, 13:00, it was too late" in shown


@pytest.mark.parametrize(
    ("tz", "fields", "words", "label"),
    [
        (
            "Asia/Tokyo",
            {"cron": "0 10 * * *"},
            "every day at 10pm",
            "every day at 22:00 (Asia/Tokyo), next on Tue 1 Sep, 14:00 (Europe/London)",
        ),
        ("Asia/Tokyo", {"at": "2026-09-02T10:00"}, "tomorrow at 10pm", "once, on Wed 2 Sep, 22:00 (Asia/Tokyo)"),
        ("Europe/London", {"cron": "0 10 * * *"}, "every day at 10pm", "every day at 22:00, next on Tue 1 Sep, 22:00"),
    ],
)
def test_use_my_words_names_a_zone_that_is_not_the_readers(world, pages, tz, fields, words, label):
    world.create("mur", tz=tz).propose(message="Pills", asked_for=words, **fields)

    assert f"Use my words: {label} Accept" in pages.read("/proposals")


@pytest.mark.parametrize(
    ("tz", "until"), [("Asia/Tokyo", "19:00. That is Asia/Tokyo time."), ("Europe/London", "11:00.")]
)
def test_snoozed_until_names_a_zone_that_is_not_the_readers(world, pages, tz, until):
    world.create("mur", tz=tz).add(in_="1h", message="Tea")
    world.tick("1h")

    pages.press("/", "1 hour")

    assert pages.read("/inbox/mur/1").count(until) == 2  # on the card, and in what is laid over its buttons
    assert f"{until} Done" in pages.read("/inbox")


def test_snooze_is_told_from_its_entry_and_is_not_left_among_the_removed(world, agent, pages):
    entry = agent.add(cron="0 9 * * *", message="Tea")
    world.tick("1h")
    agent.snooze(span="1h")
    for path in ("/?day=2026-09-01", "/entries", "/week"):
        assert pages.read(path).count("Snoozed: Tea") == 1 < pages.read(path).count("Tea"), path

    agent.done()
    agent.remove(entry.id)

    assert pages.read("/entries/removed").endswith(
        "Removed Tea every day at 09:00 (UTC) · mur · removed Tue 1 Sep, 10:00 Restore"
    )


def test_removed_entry_that_could_not_be_read_is_still_listed(agent, pages):
    agent.write_profile("lifecycle: {schedule: [{id: typo, cron: 61 9 * * *, message: Tea}]}")
    agent.remove("typo")

    assert "Tea mur · removed" in pages.read("/entries/removed")


def test_runner_and_holidays_can_be_emptied_but_not_the_zone(world, pages):
    mur = world.create("mur", runner="claude", holidays="TW", tz="Asia/Taipei")
    was = '{"runner": "claude", "holidays": "TW", "tz": "Asia/Taipei"}'
    assert pages.post("/agents/mur/settings", data={"was": was, "tz": "", "runner": ""}).status_code == 422
    assert mur.profile().settings.has_runner

    assert pages.post("/agents/mur/settings", data={"was": was, "runner": "", "holidays": " "}).status_code == 200

    settings = mur.profile().settings
    assert (settings.has_runner, settings.holidays, settings.zone) == (False, None, "Asia/Taipei")


def test_saving_an_unchanged_entry_is_refused_in_the_forms_words(agent, pages):
    entry = agent.add(every="1d", message="Tea")

    refusal = pages.post(f"/entries/mur/{entry.id}/edit").text

    assert "Nothing was changed." in refusal and "unset" not in refusal


def test_a_public_url_with_a_path_is_served_whether_or_not_the_proxy_strips_it(world):
    pages, stranger = Pages(world.home, "https://sched.example.test/sched"), {"Authorization": ""}
    for prefix in ("/sched", ""):
        page = pages.get(f"{prefix}/runs").text
        script = re.search(r'src="/sched(/static/\w+/page.js)"', page)[1]
        assert 'href="/sched/inbox"' in page
        assert pages.get(prefix + script, headers=stranger).status_code == 200
        assert pages.get(f"{prefix}/runs", headers=stranger).status_code == 401


def test_a_browser_may_keep_the_scripts_and_no_page(agent, pages):
    page = pages.get("/")
    script = re.search(r'src="(\S+/page.js)"', page.text)[1]

    assert page.headers["Cache-Control"] == "no-store"
    assert "immutable" in pages.get(script).headers["Cache-Control"]
    assert pages.get(script.replace("page.js", "other.js")).status_code == 404


def test_page_is_still_drawn_when_an_agent_is_removed_after_its_rows_were_read(world, agent, pages):
    agent.add(every="1d", message="Tea")
    rows = entry_list(PagedQueries(world.home), None, Paging(0, 5), "current").page
    request = Request({"type": "http", "app": pages.app, "path": "/entries", "headers": [], "query_string": b""})
    agent_folders.remove(world.home, "mur")

    assert b"Tea" in render(request, "entries", page=rows, set_aside=0).body


def test_card_of_an_imported_job_does_not_say_that_the_agent_asked(world, agent, tmp_path):
    (tmp_path / "crontab").write_text("0 3 * * * echo backup\n")
    agent.owner.import_file(tmp_path / "crontab")

    shown = Pages(world.home).read("/proposals")

    assert "You imported this script for mur" in shown and "asks for" not in shown
