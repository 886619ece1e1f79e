"""The README's first reminder and each recipe, with the commands, files and output taken from the page."""

import json
import shlex
import time
from contextlib import closing
from datetime import UTC, timedelta

import pytest

from tests.support.harness import Clock, Handle, World, at, wait_for
from tests.support.manual import ROOT, Newcomer, pattern_of, section
from tests.support.phones import until
from tests.support.standins.channels import (
    BOT_TOKEN,
    Mailbox,
    configure,
    serve,  # noqa: F401
)
from tests.support.standins.checks import Checks, progress
from tests.support.standins.site import Site
from tests.support.standins.telegram import Telegram
from tests.support.terminal import rest_of
from tests.watchers.polling import calendar, event

MUR_PROFILE = """\
schema: 1
name: mur
model: {provider: ollama, name: "llama3.2:3b"}
lifecycle:
  restart: never
  schedule:
  - cron: 0 9 * * 1-5
    message: 早安，今天有什麼安排？
"""
MUR_PROPOSAL = """\
cron: 0 22 * * *
message: 記得吃藥 💊
asked_for: 每天晚上十點叫我吃藥
proposed_at: 2026-09-01T08:00:00+08:00
"""


@pytest.fixture
def user(tmp_path):
    user = Newcomer(tmp_path)
    yield user
    user.close()


def recipe(heading):
    return section("docs/recipes.md", heading)


def claude_says(user, reply):
    """Stands in for Claude Code, and keeps the arguments and prompt of its last turn."""
    result = json.dumps({"type": "result", "result": reply, "session_id": "one"})
    keep = f"""{{ echo "$@"; /bin/cat; }} > {shlex.quote(str(user.user / "asked"))}"""
    user.program("claude", f"{keep}\nprintf %s {shlex.quote(result)}")


def coming(user, count=1):
    return [at(firing["at"]) for firing in user.json("schedule", "next", "--count", count)]


def results(user):
    return [item["text"] for item in user.json("inbox") if item["type"] == "result"]


def test_the_readmes_first_reminder(user):
    user.read((ROOT / "README.md").read_text(encoding="utf-8"))
    user.type(until="mur-sched run")

    user.ahead = 60
    runtime = user.start(run := user.steps.pop(0))
    runtime.expect("ok.*💊")
    log = runtime.before + runtime.after
    runtime.sendintr()
    rest_of(runtime)

    user.compare(run.printed, log)
    user.type()
    assert results(user) == ["記得吃藥 💊"]


@pytest.mark.parametrize(("page", "heading"), [("grants", "The usual grants"), ("forecasts", "Preview a trigger")])
def test_an_example_prints_what_its_page_shows(user, page, heading):
    user("agent", "create", "mur")
    user.read(section(f"docs/{page}.md", heading))

    assert user.steps[0].printed
    user.type()


def test_a_reminder_and_a_weekday_digest_on_telegram(user, serve):  # noqa: F811
    telegram = serve(Telegram)
    claude_says(user, "Only the dentist today.")
    user.read(recipe("A reminder and a weekday digest on Telegram"))

    guide = user.start(user.steps.pop(0), "--api-url", telegram.url)
    guide.expect("Token")
    guide.waitnoecho()
    guide.sendline(BOT_TOKEN)
    guide.expect("alone")
    guide.sendline("y")
    guide.expect(r"start=(\w{10})")
    telegram.write(f"/start {guide.match[1]}")
    rest_of(guide)
    user.type(until="schedule fire")
    wait_for(lambda: len(telegram.with_buttons) == 2)
    for message in telegram.with_buttons:
        telegram.tap(message, "Accept")
    wait_for(lambda: len(telegram.answers) == 2)
    user.type()

    user("service", "stop")
    telegram.taken.clear()
    for moment in coming(user):
        user.wait_until(moment)
    for text in ("Call the dentist", "Only the dentist today."):
        assert any(text in sent for sent in telegram.texts), telegram.texts


def test_antibiotics_twice_a_day_for_ten_days(user, serve):  # noqa: F811
    telegram = serve(Telegram)
    user("agent", "create", "mur")
    user.read(recipe("Antibiotics twice a day for ten days"))
    user.type(until="schedule runs")
    doses = coming(user, 100)
    configure(user.home, phone=telegram.channel(more="buttons: true"))
    telegram.throttle_seconds = 0

    with closing(World(user.home, Clock(doses[0].isoformat()))) as world:
        agent = Handle(world, "mur")
        for dose in doses:
            world.tick(dose.isoformat())
            world.tick("15m")
            if dose != doses[4]:
                telegram.tap(telegram.taken[-1], "Done")
                until(world, lambda: agent.inbox()[-1].answer)
            for _ in range(13):
                world.tick("15m")
        assert [run.answer for run in agent.runs()[::-1]] == ["done"] * 4 + [None] + ["done"] * 15
        assert agent.entry("antibiotic").state == "done"

    assert len(telegram.taken) == 19 * 2 + 13
    user.type()


def test_nightly_fix_that_asks_before_it_pushes(user):
    user.program("claude", f'exec python {shlex.quote(str(ROOT / "tests/support/standins/asking_claude.py"))} "$@"')
    (user.user / "app").mkdir()
    user.read(recipe("Fix the build at night, and ask before pushing"))
    user.type(until="permission list")

    user.ahead = coming(user)[0].timestamp() - time.time()
    runtime = user.spawn("run", "--drain")
    wait_for(lambda: user.json("permission", "list"))
    user.type(until="usage")
    runtime.wait(30)

    user.type()
    assert results(user) == ["Fixed and pushed."]


@pytest.fixture
def site():
    with closing(Site()) as site:
        yield site


def test_hearing_when_githubs_checks_finish(user, site):
    ci = Checks(site)
    jobs = [ci.job(f"test {number}") for number in range(14)]
    user.read(recipe("Hear when GitHub's checks finish, with no model").replace('412"', f'412 --api-url {site.url}"'))
    user.type(until="inbox")
    wait_for(lambda: user.json("schedule", "list"))
    user("service", "stop")
    pending, green, after = coming(user, 3)

    user.wait_until(pending)
    for job in jobs:
        job |= progress("success")
    user.wait_until(green)
    user.wait_until(after)

    assert [run["outcome"] for run in user.json("schedule", "runs", "dev")] == ["ok", "silent"]
    user.type()


def test_a_briefing_before_each_meeting(user, site):
    claude_says(user, "Ann wants a launch date.")
    user.read(recipe("A briefing before each meeting"))
    user.type()
    (user.home / "secrets.env").write_text(f"WORK_CALENDAR={site.url}/private.ics")
    early, near = coming(user, 2)
    start = near.astimezone(UTC) + timedelta(minutes=28)
    site.pages["/private.ics"] = calendar(event("Planning", f":{start:%Y%m%dT%H%M%SZ}"))

    for moment in (early, near):
        user.wait_until(moment)

    assert results(user) == ["Ann wants a launch date."]
    assert "| Planning" in (user.user / "asked").read_text()


def test_polling_ci_until_it_is_green(user):
    claude_says(user, "NOTHING")
    user.read(recipe("Poll CI until it is green"))
    user.type(until="schedule runs")
    wait_for(lambda: user.json("schedule", "list"))
    user("service", "stop")

    *pending, green, after = coming(user, 4)
    for moment in pending:
        user.wait_until(moment)
    claude_says(user, "All checks passed.\nDONE")
    user.wait_until(green)
    user.wait_until(after)

    user.type()
    assert results(user) == ["All checks passed."]
    assert "--allowedTools Bash(gh pr checks:*)" in (user.user / "asked").read_text()


def test_importing_a_mur_home_with_chinese_messages(user):
    theirs = user.user / ".mur/agents/mur"
    (theirs / "schedule-proposals").mkdir(parents=True)
    (theirs / "profile.yaml").write_text(MUR_PROFILE, encoding="utf-8")
    (theirs / "schedule-proposals/one.yaml").write_text(MUR_PROPOSAL, encoding="utf-8")
    claude_says(user, "今天沒有安排。")
    user.read(recipe("Import a mur home"))

    user.type()

    user("service", "stop")
    moments = coming(user)
    for moment in moments:
        user.wait_until(moment)
    assert {moment.isoformat()[11:] for moment in moments} == {"09:00:00+08:00", "22:00:00+08:00"}
    assert set(results(user)) == {"記得吃藥 💊", "今天沒有安排。"}
    assert "早安，今天有什麼安排？" in (user.user / "asked").read_text(encoding="utf-8")
    assert (theirs / "profile.yaml").read_text(encoding="utf-8") == MUR_PROFILE


def test_a_disk_watchdog_by_email(user, serve):  # noqa: F811
    mailbox = serve(Mailbox)
    user.read(recipe("A disk watchdog by email, with no model"))

    guide = user.start(user.steps.pop(0))
    for question, answer in {
        "Send to": "me@example.com",
        "SMTP": "127.0.0.1",
        "Port": mailbox.port,
        "login": "n",
    }.items():
        guide.expect(question)
        guide.sendline(str(answer))
    rest_of(guide)
    user.type()

    user("service", "stop")
    user.wait_until(*coming(user))
    _, warning = mailbox.mail
    assert "/ is low" in warning.get_body(("plain",)).get_content()
    assert [run["outcome"] for run in user.json("schedule", "runs", "ops")] == ["silent", "ok"]


def test_a_chat_bot_that_embeds_the_runtime_and_is_restarted(user):
    user.read(recipe("Embed the runtime in a chat bot"))
    (step,) = user.steps
    *chat, a_minute_later = step.printed.splitlines()

    for user.ahead, lines in ((0, chat), (60, [a_minute_later])):
        bot = user.start(step)
        for line in lines:
            if line.startswith("bot: "):
                bot.expect(pattern_of(line))
            else:
                bot.sendline(line)
        bot.sendeof()
        assert "Traceback" not in rest_of(bot)
