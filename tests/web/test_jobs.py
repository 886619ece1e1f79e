"""Ordinary jobs, in each browser at each width. Each test walks through several that belong together."""

import shlex
import sys
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from mur_sched.model.records import Delivery
from tests.support.acp import PROGRAM
from tests.support.harness import wait_for
from tests.web.browsers import ZONE

pytestmark = pytest.mark.xdist_group("browsers")  # so that only one worker starts them


def test_editor_previews_refuses_beside_each_field_and_saves_what_it_shows(any_screen, served, own):
    screen = any_screen
    screen.open(f"{served.base}/entries/new?agent={own.name}")
    screen.fill("[name=words]", "every day at 25:70")
    screen.fill("[name=max_runs]", "lots")
    screen.press("button", "Add")
    screen.sees(".message .problem", "Type the text.")
    screen.sees(".words .problem", "25:70")
    screen.sees(".max_runs .problem", "lots")

    screen.fill("[name=max_runs]", "")
    screen.fill("[name=message]", "Stand-up")
    screen.fill("[name=words]", "every weekday at 8:30")
    screen.press(".kinds label", "Run the agent")
    screen.sees(".preview .firing", "08:30")
    screen.sees(".preview .warn", "no runner")

    screen.press(".segments label", "Once")
    screen.fill("[name=date]", "2099-03-04")
    screen.fill("[name=time]", "10:00")
    screen.press("button", "Add")
    screen.sees("#entry .warn a", "settings")
    screen.press("summary", "Edit")
    screen.sees(".preview .trigger")
    screen.fill("[name=tz]", "Europe/London")
    screen.press("button", "Save")
    screen.sees("#entry dd", "Europe/London")
    assert own.entries()[0].next.isoformat() == "2099-03-04T10:00:00+00:00"


def test_today_names_clashes_grants_once_and_skips_and_moves_in_place(any_screen, served, own):
    screen = any_screen
    day = datetime.now(ZoneInfo(ZONE)).date() + timedelta(2)
    entry = own.add(cron="0 0 * * *", tz="UTC", message="Stand-up")
    own.propose(at=f"{day + timedelta(9)} 15:00", message="Long story. " * 200)
    own.propose(at=f"{day} 09:05", message="Dentist")
    screen.open(f"{served.base}/?agent={own.name}")
    assert [text[:7] for text in screen.texts(".proposal h2")] == ["Dentist", "Long st"]
    assert len(screen.texts(".proposal h2")[1]) < 150
    screen.sees(".clashes", "Stand-up")

    point = screen.press(".proposal button", "Accept")
    screen.sees(".outcome", "Accepted.")
    screen.tap_at(*point)
    gap = """(it) => [it.getBoundingClientRect().top
        - it.parentElement.previousElementSibling.getBoundingClientRect().bottom]"""
    assert screen.ask(".outcome", "", gap)[0] >= 0

    screen.open(f"{served.base}/?agent={own.name}&day={day}")
    assert screen.texts(".hour")[:3] == ["09:00", "09:05", "09:00"]
    screen.press("summary", "Change")
    screen.press("button", "Skip this one")
    screen.sees(".outcome", "Skipped")
    assert own.entry(entry.id).fields["skip"] == [f"{day}T00:00:00+00:00"]
    screen.press(".outcome button", "Undo")
    screen.press("#days + .day + .occurrence:not(.answered) summary", "Change")
    screen.fill("[name=time]", "11:30")
    screen.press("button", "Move")
    screen.sees(".outcome", "11:30")
    assert own.entry(entry.id).fields["also"] == [f"{day}T02:30:00+00:00"]
    assert [each.message for each in own.entries()] == ["Stand-up", "Dentist"]


def test_trouble_shows_with_its_remedy_and_entries_are_found_and_restored(any_screen, served, own):
    screen = any_screen
    failing = own.add(every="1d", exec="exit 3")
    cafe = own.add(every="1d", message="Renew the café insurance")
    for entry in (failing, cafe):
        served.api.post(f"/api/entries/{own.name}/{entry.id}/fire")
    with own.folder.database.write() as queries:
        queries.add_delivery(Delivery("key", 1, "phone", state="failed", error="It said no."))

    screen.open(f"{served.base}/?agent={own.name}")
    screen.sees("header .failed", "problems")
    screen.sees(".row a[href*='/runs/']", "See the run")
    screen.press("summary", "Snooze")
    screen.press("button", "1 hour")
    screen.sees(".outcome", "Snoozed until")
    screen.press("button", "Stop trying")
    screen.sees("#toast", "The inbox keeps them.")

    screen.open(f"{served.base}/entries?agent={own.name}&search=insurance+cafe")
    assert screen.texts(".row .title") == ["Renew the café insurance", "Snoozed: Renew the café insurance"]
    screen.press(".row .title")
    screen.press("summary", "Remove")
    screen.press("#entry button", "Remove it")
    screen.sees(".row .failing")
    screen.press("#toast button", "Undo")
    wait_for(lambda: cafe.id in {entry.id for entry in own.entries()})


def test_permission_is_allowed_in_place_and_the_result_is_replied_to(chromium, served, tmp_path):
    screen = chromium
    screen.resize(390)
    coder = served.create("coder", acp=shlex.join([sys.executable, str(PROGRAM), str(tmp_path)]))
    coder.set(f"writable: [{tmp_path}]")
    entry = coder.add(every="1d", message="run git push")
    screen.open(f"{served.base}/entries/coder/{entry.id}")
    screen.press("button", "Fire now")
    screen.sees("#run")
    wait_for(coder.permissions, timeout=90)

    screen.open(f"{served.base}/?agent=coder")
    screen.sees(".permission pre", "git push")
    screen.press("button", "Allow once")
    screen.sees(".permission .outcome", "Allowed once.")
    assert wait_for(coder.results) == ["allow_once"]

    screen.open(f"{served.base}/inbox?agent=coder")
    screen.press("summary", "Reply")
    screen.fill("[name=text]", "say thanks")
    screen.press("button", "Send")
    screen.sees("#run dd", "reply")
    screen.leave()
