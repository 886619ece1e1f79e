"""The README, the tutorial and each guide, with the commands, files and output taken from the page."""

import json
import shlex
from contextlib import closing
from datetime import UTC, timedelta

import pytest

from tests.support.harness import Clock, Handle, World, at, wait_for
from tests.support.manual import ROOT, Newcomer, pattern_of, section
from tests.support.ntfy_server import ntfy  # noqa: F401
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
def user(tmp_path, monkeypatch):
    user = Newcomer(tmp_path)
    monkeypatch.setenv("PATH", str(user.bin))  # a runtime in this process must find only the stand-ins too
    yield user
    user.close()


@pytest.fixture
def berliner(user):
    """Has the agent that `setup` makes, on the Saturday on which the pages' dates are counted."""
    user.set_clock(at("2027-01-02T16:42+01:00"))
    with closing(World(user.home, Clock("2027-01-02T16:42+01:00"))) as world:
        world.create("mur", tz="Europe/Berlin")
    return user


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def guide(name):
    return page(f"docs/guides/{name}.md")


def fired_until(user, end):
    """Let each firing up to that date come, and return the times of all runs so far, oldest first."""
    user.wait_until(*[at(firing["at"]) for firing in user.json("next", "--until", end)])
    runs = user.json("runs")
    assert {run["outcome"] for run in runs} == {"ok"}
    return [at(run["due"]) for run in reversed(runs)]


def claude_says(user, reply):
    """Stands in for Claude Code, and keeps the arguments and prompt of its last turn."""
    result = json.dumps({"type": "result", "result": reply, "session_id": "one"})
    keep = f"""{{ echo "$@"; /bin/cat; }} > {shlex.quote(str(user.user / "asked"))}"""
    user.program("claude", f"{keep}\nprintf %s {shlex.quote(result)}")


@pytest.fixture
def ntfy_server(ntfy):  # noqa: F811
    return ntfy()


def answer(terminal, answers):
    for question, text in answers.items():
        terminal.expect(question)
        terminal.sendline(str(text))


def coming(user, count=1):
    return [at(firing["at"]) for firing in user.json("schedule", "next", "--count", count)]


def results(user):
    return [item["text"] for item in user.json("inbox") if item["type"] == "result"]


def test_the_readmes_wrong_time_is_caught_corrected_and_answered(berliner):
    berliner("remind", "--cron", "0 10 * * *", "--message", "Take your pills", "--asked-for", "every day at 10pm")
    berliner.read(page("README.md").split("\n## ")[0])

    berliner.review("ua")
    berliner.wait_until(at("2027-01-02T22:00+01:00"))
    berliner.type()

    assert results(berliner) == ["Take your pills"]


def test_the_readmes_path_to_a_reminder_on_the_phone(ntfy_server, user):
    user.read(section("README.md", "Get a reminder on your phone"))

    setup = user.start(user.steps.pop(0))
    answer(setup, {"A name for": "", "Which channel": "ntfy", "ntfy server": ntfy_server.url, "Access token": ""})
    setup.expect(r"mur-[0-9a-f]{30}")
    topic = setup.after
    answer(setup, {"subscribed": "", "Grant that": "", "in the background": "", "Did you see": ""})
    rest_of(setup)
    user.type()
    user("service", "stop")
    user.wait_until(*coming(user))

    reminder = ntfy_server.messages(topic)[-1]
    assert "Drink some water" in reminder["message"]
    assert "Done" in [button["label"] for button in reminder["actions"]]


def test_the_tutorial(berliner):
    berliner.read(page("docs/tutorial.md"))

    berliner.type(until="mur-sched done")
    berliner.wait_until(*coming(berliner))
    berliner.type(until="review")
    berliner.review("ua")
    berliner.type()

    pills = [at(f"2027-01-0{day}T22:00+01:00") for day in (2, 3, 4)]
    assert fired_until(berliner, "2027-01-05 09:00")[1:] == [*pills, at("2027-01-05T08:30+01:00")]


def test_a_holiday(berliner):
    berliner("add", "every weekday at 8:30", "Stand-up", "--name", "standup")
    berliner.read(guide("holiday"))

    berliner.type()

    days = [f"{due:%m-%d}" for due in fired_until(berliner, "2027-03-30")]
    assert days[0] == "01-15"
    assert days[days.index("02-26") + 1] == "03-15"
    assert days[-2:] == ["03-25", "03-30"]  # Good Friday and Easter Monday lie between


def test_travel(berliner):
    berliner.read(guide("travel"))

    berliner.type(until="Europe/Berlin")
    abroad = fired_until(berliner, "2027-01-04")
    berliner.type()

    assert abroad == [at("2027-01-03T08:00+09:00"), at("2027-01-04T08:00+09:00"), at("2027-01-04T08:30+01:00")]
    assert coming(berliner) == [at("2027-01-05T08:00+01:00"), at("2027-01-05T08:30+01:00")]


def test_a_fortnightly_chore(berliner):
    berliner.read(guide("fortnightly-chore"))

    berliner.type()

    assert fired_until(berliner, "2027-02-28") == [at(f"2027-{day}T19:00+01:00") for day in ("01-27", "02-09", "02-23")]


def test_a_morning_briefing(berliner):
    claude_says(berliner, "Only the dentist today.")
    berliner.read(guide("morning-briefing"))

    berliner.type()

    assert fired_until(berliner, "2027-01-04")[1:] == [at("2027-01-04T08:00+01:00")]
    assert results(berliner) == ["Only the dentist today."] * 2


def test_moving_from_cron(berliner):
    berliner.program("crontab", "echo '0 3 * * * ~/bin/backup.sh'; echo '@reboot ~/bin/tunnel.sh'")
    berliner.read(section("docs/guides/moving.md", "From cron, a calendar or another scheduler"))

    berliner.type()

    assert coming(berliner) == [at("2027-01-03T03:00+00:00")]


@pytest.mark.parametrize(("name", "heading"), [("grants", "The usual grants"), ("forecasts", "Preview a trigger")])
def test_an_example_prints_what_its_page_shows(user, name, heading):
    user("agent", "create", "mur")
    user.read(section(f"docs/{name}.md", heading))

    assert user.steps[0].printed
    user.type()


def test_a_reminder_on_telegram(user, serve):  # noqa: F811
    telegram = serve(Telegram)
    telegram.throttle_seconds = 0
    claude_says(user, "Hello.")
    user.read(guide("telegram"))

    terminal = user.start(user.steps.pop(0), "--api-url", telegram.url)
    terminal.expect("Token")
    terminal.waitnoecho()
    terminal.sendline(BOT_TOKEN)
    terminal.expect("alone")
    terminal.sendline("y")
    terminal.expect(r"start=(\w{10})")
    telegram.write(f"/start {terminal.match[1]}")
    rest_of(terminal)
    user.type()
    (card,) = wait_for(lambda: [card for card in telegram.with_buttons if "dentist" in card["text"]])
    telegram.tap(card, "Accept")
    wait_for(lambda: telegram.answers)

    user("service", "stop")
    telegram.taken.clear()
    user.wait_until(*coming(user))
    assert any("Call the dentist" in sent for sent in telegram.texts), telegram.texts


def test_antibiotics_twice_a_day_for_ten_days(user, serve):  # noqa: F811
    telegram = serve(Telegram)
    user("agent", "create", "mur", "--tz", "Europe/Berlin")
    user.set_clock(at("2027-01-02T16:42+01:00"))
    user.read(guide("medication"))
    user.type(until="mur-sched runs")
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
    user.read(guide("nightly-fix"))
    user.type(until="permission list")

    user.set_clock(*coming(user))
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
    passage = section("docs/guides/ci.md", "On GitHub, with no model calls")
    user.read(passage.replace('412"', f'412 --api-url {site.url}"'))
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
    user.read(guide("meeting-briefing"))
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
    user.read(section("docs/guides/ci.md", "With any other CI"))
    user.type(until="mur-sched runs")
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
    user.read(section("docs/guides/moving.md", "From mur"))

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
    user.read(guide("disk-warning"))

    terminal = user.start(user.steps.pop(0))
    answer(terminal, {"Send to": "me@example.com", "SMTP": "127.0.0.1", "Port": mailbox.port, "login": "n"})
    rest_of(terminal)
    user.type()

    user("service", "stop")
    user.wait_until(*coming(user))
    _, warning = mailbox.mail
    assert "/ is low" in warning.get_body(("plain",)).get_content()
    assert [run["outcome"] for run in user.json("schedule", "runs", "ops")] == ["silent", "ok"]


def test_a_chat_bot_that_embeds_the_runtime_and_is_restarted(user):
    user.read(guide("chat-bot"))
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
