"""The server over real HTTP: who may enter, and what the API and the forms do."""

import itertools
import re
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import jsonschema
import pytest

from mur_sched.model.records import Delivery, InboxItem
from mur_sched.model.usage import DailyTally, Tally, Usage
from tests.support.harness import Shell, wait_for
from tests.support.web_server import Served

PUBLIC = "https://sched.example.test"
_names = (f"agent{n}" for n in itertools.count())


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One server with no runtime, shared. Each test has an agent of its own."""
    shell = Shell(tmp_path_factory.mktemp("served"))
    (shell.home / "config.yaml").write_text(f"public_url: {PUBLIC}/\n")
    with pytest.MonkeyPatch.context() as environment:
        environment.delenv("MUR_AGENT", raising=False)
        served = Served(shell)
    served.shell = shell
    yield served
    assert served.token not in served.stop()


@pytest.fixture
def mur(served):
    return served.create(next(_names), tz="Asia/Taipei")


def test_nothing_of_the_home_is_given_without_the_token(served, mur):
    proposal = mur.propose(every="1h", message="private words")
    card = f"/proposals/{mur.name}/{proposal.id}"
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Basic {served.token}"}):
        for path in ("/", "/?token=wrong", "/?token=é", "/pulse", "/inbox", "/openapi.json", "/api/proposals", card):
            response = served.stranger.get(path, headers=headers)
            assert response.status_code == 401, path
            assert "private words" not in response.text
        for path in (f"/api{card}/accept", f"{card}/decline", f"{card}/decline?token={served.token}"):
            assert served.stranger.post(path, headers=headers).status_code == 401
    assert mur.name not in served.stranger.put("/sign-in").text
    assert [each.id for each in mur.proposals()] == [proposal.id]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.test"}, 403),
        ({"Host": "127.0.0.1.evil.test"}, 403),
        ({"Origin": "https://evil.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "http://sched.example.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "sched.example.test", "Origin": PUBLIC}, 201),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(served, mur, headers, status):
    response = served.api.post(f"/api/entries/{mur.name}", json={"every": "1h", "message": "x"}, headers=headers)
    assert (response.status_code, len(mur.entries())) == (status, status == 201)


def test_the_token_is_private_and_leaves_the_address_at_once(served):
    path = served.home.path / "web.token"
    assert (path.read_text().strip(), stat.S_IMODE(path.stat().st_mode)) == (served.token, 0o600)
    response = httpx.get(f"{served.base}/runs?token={served.token}&outcome=ok", trust_env=False)
    assert (response.status_code, response.headers["location"]) == (303, "/runs?outcome=ok")
    assert served.token not in str(response.headers.raw)


@pytest.mark.parametrize("back", ["//evil.test", "/\\evil.test", "https://evil.test", "/\t/evil.test"])
def test_signing_in_leads_only_to_our_own_pages(served, back):
    response = httpx.post(f"{served.base}/sign-in", data={"token": served.token, "back": back}, trust_env=False)
    assert response.headers["location"] == "/"


def test_the_cookie_that_other_ports_are_sent_cannot_grant(served, mur):
    proposal = mur.propose(every="1h", message="x")
    accept, origin = f"/api/proposals/{mur.name}/{proposal.id}/accept", {"Origin": served.base}
    with httpx.Client(base_url=served.base, trust_env=False) as browser:
        browser.get(served.url)
        key = browser.cookies.pop(next(name for name in browser.cookies if name.endswith("-key")))
        page = browser.get(f"/proposals/{mur.name}/{proposal.id}")
        assert page.status_code == 200
        assert key not in page.text
        assert browser.post(accept, headers=origin).status_code == 401
        assert browser.post(accept, headers={"X-Key": key}).status_code == 401
        assert browser.post(accept, headers=origin | {"X-Key": key}).status_code == 200


def test_reading_writes_nothing(tmp_path, shell):
    served = Served(shell)
    mur = served.create("mur")
    mur.add(id="daily", cron="0 9 * * *", message="x")
    proposal = mur.propose(every="1h", message="y")
    wait_for(lambda: served.api.get("/api/inbox").json())  # the server's own look, which no request causes

    def files():
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in shell.home.rglob("*") if path.is_file()}

    before = files()
    for path in (
        "proposals",
        "entries",
        "runs",
        "inbox",
        "health",
        "entries/mur/daily",
        f"proposals/mur/{proposal.id}",
    ):
        assert served.api.get(f"/{path}").status_code == served.api.get(f"/api/{path}").status_code == 200
    for path in (f"proposals/mur/{proposal.id}/accept", "entries/mur/daily/fire", "entries/mur/daily/pause"):
        assert served.api.get(f"/{path}").status_code == served.api.get(f"/api/{path}").status_code == 405
    assert files() == before
    served.stop()


def test_only_what_was_shown_is_granted(served, mur):
    shown = mur.propose(every="1h", message="harmless")
    accept = f"/proposals/{mur.name}/{shown.id}/accept"
    assert served.api.post(accept).status_code == 422
    assert served.api.post(accept, data={"digest": shown.id + "0" * 52}).status_code == 409
    file = mur.folder.proposals_path / f"{shown.id}.yaml"
    file.write_text(file.read_text().replace("harmless", "harmful"))
    assert served.api.post(accept, data={"digest": shown.digest}).status_code == 404
    assert mur.entries() == []


def test_the_api_answers_as_the_command_line_and_its_description_say(served, mur):
    document = served.api.get("/openapi.json").json()

    def call(method, path, **options):
        response = served.api.request(method, "/api" + path.format(agent=mur.name, **ids), **options)
        described = document["paths"][f"/api{path}"][method]["responses"][str(response.status_code)]
        schema = described["content"]["application/json"]["schema"]
        jsonschema.validate(response.json(), schema | {"components": document["components"]})
        return response.json()

    ids = {"proposal": mur.propose(cron="0 10 * * *", message="記得吃藥 💊").id}
    ids["proposal"] = call("post", "/proposals/{agent}/{proposal}/supersede", json={"cron": "0 22 * * *"})["id"]
    shown = call("get", "/proposals/{agent}/{proposal}")
    ids["entry"] = call("post", "/proposals/{agent}/{proposal}/accept", json={"digest": shown["digest"]})["id"]
    assert call("patch", "/entries/{agent}/{entry}", json={"max_runs": 3})["max_runs"] == 3
    assert len(call("get", "/next/{agent}")) == 3
    assert len(call("post", "/entries/{agent}/{entry}/skip")["skip"]) == 1
    assert len(call("post", "/entries/{agent}/{entry}/move", json={"to": "23:59"})["also"]) == 1
    assert call("post", "/entries/{agent}/{entry}/pause", json={"until": "2099-01-01"})["next"].startswith("2099-01-02")
    assert call("post", "/entries/{agent}/{entry}/pause")["state"] == "paused"
    assert call("post", "/entries/{agent}/{entry}/resume")["state"] == "active"
    assert call("post", "/entries/{agent}/{entry}/fire")["output"] == "記得吃藥 💊"
    own = {"params": {"agent": mur.name}}
    assert call("get", "/entries", **own) == served.shell.json("schedule", "list", mur.name)
    assert call("get", "/runs", **own) == served.shell.json("schedule", "runs", mur.name)
    assert call("get", "/inbox", **own)[0]["text"] == "記得吃藥 💊"
    assert call("get", "/health", **own)[0]["runtime"] == "none"
    assert mur.name in [each["name"] for each in call("get", "/agents")]
    call("delete", "/entries/{agent}/{entry}")
    assert mur.entries() == []


def test_a_failed_delivery_is_shown_with_its_run_and_can_be_sent_again(served, mur):
    mur.add(id="daily", every="1d", message="x")
    run = served.api.post(f"/api/entries/{mur.name}/daily/fire").json()
    with mur.folder.database.write() as queries:
        queries.add_delivery(Delivery("key", 1, "phone", run["id"], state="failed", error="It said <no>."))
    page = served.api.get(f"/runs/{mur.name}/{run['id']}").text
    assert "It said &lt;no&gt;." in page
    assert 'action="/channels/resend"' in page
    other = served.create(next(_names))
    with other.folder.database.write() as queries:
        queries.add_delivery(Delivery("key", 1, "phone", state="failed"))
    assert served.api.post("/channels/resend", data={"channel": "phone"}).status_code == 303
    assert "phone: pending" in served.api.get(f"/runs?agent={mur.name}").text
    with other.folder.database.read() as queries:
        assert queries.unsent("failed") == []


def test_what_is_broken_or_lapsed_is_shown_and_can_be_mended(served, mur):
    mur.write_profile("""
        lifecycle:
          schedule: [{id: typo, cron: 0 9 * * *, message: x, not_afer: 2030-01-01}, 7]
          idle_triggers: [{after_secs: 60, message: y}]
    """)
    (mur.folder.proposals_path / "old.yaml").write_text("{at: 2020-01-01T10:00, message: late}")
    for entry in served.api.get("/api/entries", params={"agent": mur.name}).json():
        assert served.api.get(f"/entries/{mur.name}/{entry['id']}").status_code == 200
    served.api.post(f"/entries/{mur.name}/typo/edit", data={"unset": "not_afer"})
    assert mur.entry("typo").state == "active"

    (lapsed,) = mur.proposals()
    card = f"/proposals/{mur.name}/{lapsed.id}"
    assert "Accept and fire now" in served.api.get(card).text
    assert served.api.post(f"{card}/accept", data={"digest": lapsed.digest}).status_code == 409
    assert served.api.post(f"{card}/accept", data={"digest": lapsed.digest, "now": 1}).status_code == 303

    mur.write_profile("lifecycle: [")
    for path in ("/", "/week", "/entries"):
        assert f"{mur.name} cannot be read" in served.api.get(path).text
    assert served.api.get("/api/entries").headers["X-Unreadable-Agents"] == mur.name
    assert {served.api.get(path).status_code for path in ("/runs", "/inbox", "/health")} == {200}


def test_bad_requests_are_refused_by_field(served, mur):
    response = served.api.post(f"/api/entries/{mur.name}", json={"cron": "61 * * * *", "mesage": "x"})
    assert (response.status_code, set(response.json()["problems"])) == (422, {"cron", "mesage"})
    assert served.api.post(f"/api/entries/{mur.name}", content="{").status_code == 422
    assert served.api.get("/api/runs?limit=0").status_code == 422
    assert served.api.get("/api/entries?agent=../nobody").status_code == 404
    assert served.api.post("/sign-in", content="x" * ((1 << 20) + 1)).status_code == 413
    assert served.api.get("/week?start=9999-12-30").status_code == 422
    assert served.api.post(f"/api/inbox/{mur.name}/{10**30}/read").status_code == 422


def test_a_run_in_flight_is_stopped_while_the_server_answers(served, mur):
    mur.add(id="slow", every="1h", exec="sleep 600")
    with ThreadPoolExecutor() as pool:
        fired = pool.submit(served.api.post, f"/api/entries/{mur.name}/slow/fire")
        wait_for(lambda: [run for run in mur.runs() if run.phase == "started"])
        assert served.api.post(f"/api/entries/{mur.name}/slow/stop").json()["outcome"] == "stopped"
        assert fired.result().json()["outcome"] == "stopped"


def test_stopping_the_server_records_the_run_that_it_was_seeing_through(shell):
    served = Served(shell)
    mur = served.create("mur")
    mur.add(id="slow", every="1h", exec="sleep 600")
    served.api.post("/entries/mur/slow/fire")
    wait_for(lambda: [run for run in mur.runs() if run.phase == "started"])
    served.stop()
    assert mur.outcomes() == ["interrupted"]


def test_a_taken_port_and_an_agent_are_refused(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in shell("serve", "--port", taken.getsockname()[1], status=1).stderr
    refused = shell("serve", "--port", 0, env={"MUR_AGENT": "mur"}, status=1)
    assert ("Only the owner" in refused.stderr, refused.stdout) == (True, "")


def test_jobs_are_imported_from_text(served, mur):
    response = served.api.post(f"/api/imports/{mur.name}", json={"content": "0 3 * * * backup\n", "accept": True})

    assert [job["state"] for job in response.json()["jobs"]] == ["accepted"] and len(mur.entries()) == 1


def test_limit_is_raised_and_a_paused_agent_is_resumed_from_the_page(served, mur):
    entry = mur.add(every="1d", message="x")
    mur.propose(every="1h", message="y")
    settings = f"/agents/{mur.name}/settings"
    served.api.post(settings, data={"max_entries": "0", "usd_per_day": "2"})
    assert "Raise the limit" in served.api.get(f"/?agent={mur.name}").text
    served.api.post(settings, data={"max_entries": "5"})
    assert "Raise the limit" not in served.api.get(f"/?agent={mur.name}").text
    assert mur.profile().settings.budget.usd_per_day == 2

    served.api.post(f"/agents/{mur.name}/pause")
    page = served.api.get(f"/entries?agent={mur.name}").text
    assert f"/agents/{mur.name}/resume" in page and f"{entry.id}/resume" not in page
    served.api.post(f"/agents/{mur.name}/resume")
    assert mur.entry(entry.id).state == "active"


def test_mark_all_read_on_a_later_page_leaves_none_and_cost_is_drawn_by_entry(served, mur):
    with mur.folder.database.write() as queries:
        for number in range(40):
            queries.add_item(InboxItem("result", 1_700_000_000 + number, "x"))
        today = datetime.now(ZoneInfo("Asia/Taipei")).date().isoformat()
        for entry, cost in (("dear", 3.0), ("cheap", 1.0)):
            queries.add_tally(DailyTally(today, entry, "", Tally(1, 1, Usage(cost))))
    page = served.api.get(f"/inbox?agent={mur.name}&offset=30").text

    served.api.post("/inbox/read", data={"agent": mur.name, "newest": re.search(r'"newest" value="(.+?)"', page)[1]})

    assert mur.inbox(unread=True) == []
    assert re.findall(r'height="([\d.]+)%"', served.api.get(f"/cost?agent={mur.name}").text) == ["75.0", "25.0"]


def test_one_off_in_flight_is_listed_as_running_with_stop(served, mur):
    mur.write_profile("lifecycle: {schedule: [{id: slow, at: 2020-01-01T10:00, exec: sleep 600}]}")
    served.api.post(f"/entries/{mur.name}/slow/fire")

    page = served.api.get(f"/entries?agent={mur.name}").text

    assert 'class="state running"' in page and f'action="/entries/{mur.name}/slow/stop"' in page
    served.api.post(f"/entries/{mur.name}/slow/stop")
    assert wait_for(lambda: mur.runs()[0].outcome) == "stopped"


def test_times_on_both_sides_of_a_clock_change_are_shown_as_the_readers_clock_will(served, mur):
    for day in ("2099-01-15", "2099-07-15"):
        mur.add(at=f"{day} 09:00", tz="Europe/Berlin", message="x")

    page = served.api.get(f"/entries?agent={mur.name}", headers={"Cookie": "mur-zone=Europe/London"}).text

    assert "15 Jan 2099, 08:00" in page and "15 Jul 2099, 08:00" in page


def test_a_failed_run_offers_to_fire_again(served, mur):
    mur.add(id="bad", every="1d", exec="exit 3")
    run = served.api.post(f"/api/entries/{mur.name}/bad/fire").json()

    assert f'action="/entries/{mur.name}/bad/fire"' in served.api.get(f"/runs/{mur.name}/{run['id']}").text


def test_refused_settings_name_every_problem_and_save_nothing(served, mur):
    settings = f"/agents/{mur.name}/settings"
    assert served.api.post(settings, data={"tz": "Asia/Tokyo", "max_entries": "lots"}).status_code == 422
    assert mur.profile().settings.zone == "Asia/Taipei"

    page = served.api.post(settings, data={"runner": "nobody", "tz": "Nowhere", "max_entries": "lots"}).text

    assert set(re.findall(r'data-field="(\w+)"', page)) == {"runner", "tz", "max_entries"}


def test_cron_typed_as_words_is_previewed(served, mur):
    form = {"agent": mur.name, "kind": "reminder", "message": "x", "trigger": "words", "words": "22 00 * * *"}

    assert "every day at 00:22" in served.api.post("/preview", data=form).text
