"""A calendar's address stays secret, and a watcher gives an agent no way to private files."""

import psutil
import pytest

from mur_sched.errors import SchedError
from tests.watchers.polling import calendar, event, news

SECRET = "private-0123456789abcdef"
TEA = calendar(event("Tea", ":20260901T091000Z"))


def all_that_is_shown(agent):
    views = [agent.entries(), agent.runs(), agent.inbox(), agent.decisions(), agent.proposals(), agent.forecast()]
    return repr(views)


@pytest.fixture
def address(site):
    """Serves a calendar, and keeps the command lines of this test's processes while it is asked."""

    def page(_):
        site.command_lines += [" ".join(child.cmdline()) for child in psutil.Process().children()]
        return TEA

    site.command_lines = []
    site.pages[f"/{SECRET}/basic.ics"] = page
    return f"{site.url}/{SECRET}/basic.ics"


def test_stored_address_reaches_only_the_watcher(world, agent, site, address, watch):
    world.write("secrets.env", f"WORK={address}")
    agent.add(name="env", every="1h", exec="env")
    run = watch("calendar", "${WORK}")

    assert news(run()) == ["Tue 1 Sep at 09:10 | Tea"]

    assert "WORK=" not in agent.runs("env")[0].output
    assert "watchers.calendar" in str(site.command_lines) and SECRET not in str(site.command_lines)
    files = [path for path in agent.folder.path.rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


def test_written_address_is_in_no_review_list_log_error_or_command_line(world, agent, site, address):
    agent.configure("scheduler: {may_propose: {script: [watch:calendar]}}")
    proposal = agent.propose(name="w", every="1h", script="watch:calendar", args=[address])
    world.tick()
    (review,) = agent.proposals()
    assert f"at {site.url}, is kept in the profile" in review.warnings[0]
    shown = repr(proposal) + all_that_is_shown(agent)

    agent.accept(proposal.id)
    world.tick("1h")
    site.pages[f"/{SECRET}/basic.ics"] = (302, {"Location": f"/moved/{SECRET}"}, "")
    world.tick("1h")
    assert agent.outcomes() == ["ok", "failed"] and "HTTP 404" in agent.runs()[0].error
    shown += all_that_is_shown(agent) + repr(agent.remove("w")) + all_that_is_shown(agent)

    assert SECRET not in shown + str(site.command_lines)


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        (["https://example.invalid/${TOKEN}"], "Give an absolute path"),
        ([f"calendar.example/{SECRET}"], "Give an absolute path"),
        (["/a.ics", f"webcal://example.invalid/{SECRET}"], "unrecognized arguments"),
        (["/a.ics", "--before", "1M"], "minutes or months"),
    ],
)
def test_bad_arguments_are_refused_without_quoting_an_address(args, problem, agent):
    with pytest.raises(SchedError, match=problem) as raised:
        agent.add(every="1h", script="watch:calendar", args=args)
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize(("stored", "error"), [("", "is not set"), ("WORK=/etc/a.ics", "does not hold an http")])
def test_variable_must_hold_an_address(stored, error, world, watch):
    world.write("secrets.env", stored)

    assert error in watch("calendar", "${WORK}")().error


@pytest.mark.parametrize(
    ("script", "args", "warning"),
    [
        ("watch:calendar", "${WORK}", "events that it reports from ${WORK}"),
        ("watch:calendar", "~/private.ics", "events that it reports from ~/private.ics"),
        ("watch:folder", "~/Documents", "files that it reports in ~/Documents"),
        ("watch:github", "o/c --api-url https://example.invalid --token-env KEY", "value of KEY"),
    ],
)
def test_no_standing_grant_covers_a_watcher_of_something_private(script, args, warning, world, agent):
    rule = "{kind: script, within: 2h, allow: {script: any}}"
    agent.configure(f"scheduler: {{may_propose: {{script: any}}, auto_accept: [{rule}]}}")

    agent.propose(every="10m", for_="1h", script=script, args=args)
    world.tick()

    assert agent.entries() == []
    assert warning in agent.proposals()[0].warnings[0]


def test_link_that_is_later_pointed_at_another_agent_is_not_followed(world, agent, watch):
    link = agent.folder.path / "drop"
    run = watch("folder", str(link), "--all")
    link.symlink_to(world.create("other").folder.path)

    assert "leads into mur-sched's home" in run().error


def test_folder_above_the_home_is_watched_without_the_home(watch, tmp_path):
    (tmp_path / "user/profile.yaml").write_text("mine")
    run = watch("folder", str(tmp_path), "--recursive", "--all", "--match", "profile.yaml")

    assert news(run()) + news(run()) == [f"{tmp_path}/user/profile.yaml | 4 bytes"]
