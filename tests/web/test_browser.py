"""The page in a real headless Chromium, against `mur-sched serve --run`."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.harness import wait_for
from tests.web.browsers import mishaps_of

pytestmark = pytest.mark.xdist_group("browsers")  # so that only one worker starts them

MARKUP = "</textarea>\"'><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}`<i>`\u202e"
SHOWN = MARKUP.replace("\u202e", "<U+202E>")
expect.set_options(timeout=30_000)


@pytest.fixture
def visitor(browser, served):
    """A browser that has not signed in."""
    with browser.new_context(timezone_id="UTC") as context:
        page = context.new_page()
        mishaps = mishaps_of(page, served.base)
        yield page
    assert mishaps == []


def press(within, name):
    expect(within.locator(".preview[aria-busy]")).to_have_count(0)
    button = within.get_by_role("button", name=name, exact=True)
    button.wait_for()
    button.page.wait_for_load_state()
    button.click()


def test_a_notices_link_leads_through_sign_in_to_its_card_and_the_reminder_to_the_inbox(visitor, served):
    mur, page = served.create("journey"), visitor
    proposal = mur.propose(in_="1h", message="記得吃藥 💊", asked_for="remind me in a moment")
    page.goto(f"{served.base}/proposals/journey/{proposal.id}")
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Token").fill(served.url)
    press(page, "Sign in")
    expect(page.locator("blockquote")).to_have_text("remind me in a moment")
    expect(page.locator(".lane.proposed circle")).to_have_count(1)

    page.get_by_text("Correct it").click()
    page.get_by_role("radio", name="In words").check()
    page.locator("[name=words]").fill("every soon")
    press(page, "Save and review")
    expect(page.locator(".words .problem")).to_contain_text("soon")
    expect(page.locator("[name=words]")).to_have_value("every soon")
    page.locator("[name=words]").fill("every 2s")
    page.locator("[name=max_runs]").fill("1")
    press(page, "Save and review")
    expect(page.locator(".proposal")).to_contain_text("first 2s after you accept")
    assert mur.entries() == []

    press(page, "Accept")
    expect(page.locator(".outcome")).to_contain_text("Accepted.")
    page.goto(f"{served.base}/inbox?agent=journey")
    result = page.locator(".item", has=page.locator(".state.result"))
    expect(result).to_contain_text("記得吃藥 💊")
    result.get_by_text("Snooze").click()
    press(result, "1 hour")
    expect(result).to_contain_text("Snoozed until")
    assert [entry.message for entry in mur.entries(state="active")] == ["記得吃藥 💊"]
    press(page.locator(".unread:not(.answered)").first, "Mark read")
    expect(page.locator("#toast span")).to_have_text("Marked read.")
    press(page, "Mark all read")
    wait_for(lambda: not mur.inbox(unread=True))

    page.goto(f"{served.base}/health")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_browser_stays_signed_in_with_no_cookie_for_other_ports_to_be_sent(visitor, served):
    page = visitor
    page.goto(served.url.replace("/?", "/zone?"))
    served.create("cookieless").add(every="1d", message="Private errand")

    def secret_cookies():
        return [cookie for cookie in page.context.cookies() if cookie["name"] != "mur-browser-zone"]

    wait_for(lambda: not secret_cookies())

    page.goto(f"{served.base}/week?agent=cookieless")
    page.get_by_role("link", name="Entries", exact=True).click()
    expect(page.get_by_text("Private errand")).to_be_visible()
    other_tab = page.context.new_page()
    other_tab.goto(f"{served.base}/entries?agent=cookieless")
    expect(other_tab.get_by_text("Private errand")).to_be_visible()
    with other_tab.expect_response(lambda response: response.status == 401):
        page.context.new_cdp_session(other_tab).send("Page.reload", {"ignoreCache": True})
    expect(other_tab.get_by_text("Private errand")).to_be_visible()
    assert secret_cookies() == []

    page.get_by_role("link", name="Health").click()
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.goto(f"{served.base}/entries").status == 401


def test_markup_in_every_field_that_an_agent_writes_stays_text(page, served):
    mur = served.create("marked", command="cat")
    mur.write_profile(mur.profile_path.read_text().replace("scheduler:", "scheduler:\n  may_propose: {exec: any}", 1))
    fields = dict.fromkeys(("message", "asked_for", "name", "part", "reply_to", "cancel_on", "conversation"), MARKUP)
    mur.propose(every="3h", **fields)  # superseded by the next
    turn = mur.propose(every="1h", exec=f"cat <<'END'\n{MARKUP}\nEND", **fields)
    (mur.folder.proposals_path / "<img src=x onerror=alert(3)>.yaml").write_text("[")
    (mur.folder.proposals_path / "keys.yaml").write_text(json.dumps({MARKUP: 1, "cron": MARKUP, "kind": MARKUP}))

    def look_at(*paths):
        for path, width in zip(paths, (360, 1100) * len(paths), strict=False):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.goto(served.base + path).ok
            assert page.locator("main :is(img, script, i)").count() == 0, path
            assert "<img src=x" in page.locator("main").text_content(), path
            assert "\u202e" not in page.locator("main").inner_text(), path
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path

    look_at("/?agent=marked", "/health", "/week?agent=marked", f"/proposals/marked/{turn.id}?edit=1")
    expect(page.locator(".proposal h2")).to_have_text(SHOWN)
    expect(page.locator("[name=message]")).to_have_value(MARKUP)
    press(page, "Accept")
    expect(page.locator(".outcome")).to_contain_text("Accepted.")
    run = served.api.post(f"/api/entries/marked/{turn.id}/fire").json()
    look_at("/entries?agent=marked", f"/entries/marked/{turn.id}?edit=1", "/inbox?agent=marked", "/runs?agent=marked")
    look_at(f"/runs/marked/{run['id']}")
    expect(page.locator("pre")).to_contain_text(SHOWN)


def test_an_entry_is_added_edited_paused_fired_stopped_and_removed(page, served):
    mur = served.create("chores")
    page.goto(f"{served.base}/entries?agent=chores")
    page.get_by_role("link", name="Add an entry").click()
    page.get_by_text("More", exact=True).click()
    page.get_by_role("radio", name="Cron").check()
    page.locator("[name=cron]").fill("0 9 1 1 *")
    page.get_by_role("radio", name="Run a command").check()
    page.locator("[name=exec]").fill("sleep 600")
    press(page, "Add")
    page.locator("summary", has_text="Edit").click()
    page.get_by_text("More", exact=True).click()
    page.locator("[name=name]").fill("New year")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("New year")
    page.locator("summary", has_text="Pause").click()
    page.locator("[name=until]").fill("2099-01-05")
    press(page, "Pause it")
    expect(page.locator("#entry .state")).to_have_text("paused")
    press(page, "Fire now")
    expect(page.locator("#run .state")).to_have_text("running")
    press(page, "Stop")
    expect(page.locator("#run .state")).to_have_text("stopped")
    page.get_by_role("link", name="New year").click()
    page.locator("summary", has_text="Remove").click()
    press(page.locator("#entry"), "Remove it")
    expect(page.locator("#toast span")).to_contain_text("Removed.")
    assert (mur.entries(), mur.outcomes()) == ([], ["stopped"])


def test_updates_arrive_but_move_no_button_under_the_pointer_and_wipe_no_form(page, served):
    mur = served.create("live")
    first, second = (mur.propose(every="1h", message=word) for word in ("first", "second"))
    page.goto(f"{served.base}/proposals?agent=live")
    card = page.locator(f"#proposal-live-{second.id}")
    accept = card.get_by_role("button", name="Accept")
    accept.hover()
    place = accept.bounding_box()
    mur.decline(first.id)
    mur.propose(every="1h", message="third")
    expect(page.locator(".proposal h2")).to_have_text(["first", "second", "third"])
    expect(page.locator(".outcome")).to_contain_text("Declined.")
    assert accept.bounding_box() == place

    card.get_by_text("Decline", exact=True).focus()
    page.keyboard.press("Enter")
    expect(card.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("too often")
    mur.propose(every="1h", message="fourth")
    expect(page.locator(".proposal h2")).to_have_text(["first", "second", "third", "fourth"])
    expect(card.get_by_role("button", name="Decline it")).to_be_enabled()
    card.get_by_label("Reason").press("Enter")
    expect(card.locator(".outcome")).to_contain_text("Declined.")
    assert mur.decisions()[-1].reason == "too often"


def test_card_whose_times_move_on_keeps_the_same_buttons(chromium, page, served, own):
    chromium.resize(390)
    proposal = own.propose(every="1h", message="Stretch")
    page.goto(f"{served.base}/proposals/{own.name}/{proposal.id}")
    accept = page.get_by_role("button", name="Accept").element_handle()
    first_firing = page.locator(".firing").first
    shown = first_firing.text_content()

    page.wait_for_timeout(1100)
    own.propose(every="2h", message="Something that makes the page refresh")

    expect(first_firing).not_to_have_text(shown)
    assert accept.evaluate("button => button.isConnected")


def test_mismatch_comes_first_and_its_correction_is_shown_before_it_is_granted(chromium, page, served):
    chromium.resize(390)
    own = served.create("abroad", tz="Europe/London")
    own.propose(cron="0 10 * * *", message="Pills", asked_for="every day at 10pm")
    page.goto(f"{served.base}/proposals?agent={own.name}")
    assert page.locator(".mismatch").bounding_box()["y"] < page.locator(".proposal h2").bounding_box()["y"]

    label = r"Use my words: every day at 22:00 \(Europe.London\), next on \w{3} "
    page.get_by_role("button", name=re.compile(label)).click()

    expect(page.locator(".proposal .trigger")).to_have_text("every day at 22:00 (Europe/London)")
    assert own.entries() == []
    press(page, "Accept")
    assert wait_for(own.entries)[0].next.hour == 22


def test_enter_in_the_editor_does_not_accept(page, served, own):
    proposal = own.propose(every="1h", message="Pills")
    page.goto(f"{served.base}/proposals/{own.name}/{proposal.id}?edit=1")

    page.locator("[name=words]").press("Enter")

    expect(page.get_by_role("alert")).to_contain_text("Nothing was corrected")
    assert own.entries() == []


def test_form_that_is_sent_twice_at_once_acts_once(served, own):
    entry = own.add(every="1d", message="Tea")
    page = served.api.get(f"/entries/{own.name}/{entry.id}").text
    form = {"submission": re.search(r'name="submission" value="(\w+)"', page)[1]}

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: served.api.post(f"/entries/{own.name}/{entry.id}/fire", data=form), range(4)))

    assert len({answer.headers["location"] for answer in answers}) == 1
    assert len(own.runs()) == 1


def test_another_host_name_and_another_origin_are_refused(page, served):
    mur = served.create("guarded")
    proposal = mur.propose(every="1h", message="x")
    page.goto(served.url.replace("/?", "/zone?"))
    assert "token" not in page.url + page.evaluate("document.referrer")
    other = page.context.new_page()
    assert other.goto(served.url.replace("127.0.0.1", "rebound.test")).status == 403

    action = f"{served.base}/proposals/guarded/{proposal.id}/accept"
    form = f'<form method=post action="{action}"><input name=digest value={proposal.digest}><button>Win</button></form>'
    other.goto("about:blank")
    other.set_content(form)
    with other.expect_response(action) as answer:
        press(other, "Win")
    assert (answer.value.status, mur.entries()) == (403, [])
    other.close()


def test_remedy_on_the_health_page_is_a_button(page, served):
    agent = served.create("remedied")
    agent.add(name="broken", every="1s", exec="exit 3", max_failures=1)
    wait_for(lambda: agent.entry("broken").state == "suspended")
    agent.update("broken", exec="true")

    page.goto(f"{served.base}/health")
    press(page.locator("#health-remedied"), "Resume")

    wait_for(lambda: agent.entry("broken").state == "active")
    expect(page.locator("#health-remedied")).not_to_contain_text("is suspended")
    agent.pause("broken")  # or it would keep the shared server busy
