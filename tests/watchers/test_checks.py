"""`watch:github … checks`."""

import pytest

from mur_sched.actions.agent.tools import tools_for
from mur_sched.errors import SchedError
from tests.support.standins.checks import Checks, progress

DONE = '{"done": true}'


@pytest.fixture
def ci(site):
    return Checks(site)


@pytest.fixture
def checks_of(watcher, site):
    return lambda ref, *more: watcher("github", "octo/cat", "checks", "--ref", ref, "--api-url", site.url, *more)


def test_agent_asks_to_be_told_when_ci_is_green_and_the_entry_ends_with_no_model(world, agent, site, ci):
    rule = "{kind: script, within: 2h, allow: {script: any}}"
    agent.configure(f"scheduler: {{may_propose: {{script: [watch:github]}}, auto_accept: [{rule}]}}")
    remind = tools_for(agent.profile().settings.may_propose, one_chat=True)["remind"]
    assert "checks --ref" in remind.keys["args"].description and "watch:folder" not in remind.keys["args"].description
    job = ci.job("test")
    args = ["octo/cat", "checks", "--ref", "412", "--api-url", site.url]
    agent.propose(kind="script", script="watch:github", args=args, every="2m", for_="1h", asked_for="when CI is green")
    world.tick()
    world.tick("2m")

    job |= progress("success")
    for _ in range(2):
        world.tick("2m")

    assert agent.outcomes() == ["silent", "ok"]
    assert agent.results() == ["Checks of octo/cat #412:\n- Passed: 1 check on a1b2c3d"]


@pytest.mark.parametrize("ref", ["412", "#412", "fix/login"])
def test_result_waits_for_every_job_status_and_workflow(ref, ci, checks_of):
    check = checks_of(ref)
    first = ci.job("build")
    for number in range(100):
        ci.job(f"test {number}", "skipped" if number else "neutral")
    assert check.lines() == []
    first |= progress("success")
    ci.statuses.append({"context": "jenkins", "state": "pending"})
    assert check.lines() == []
    ci.statuses[0]["state"] = "success"
    workflow = ci.workflow("CI")
    assert check.lines() == []

    workflow |= progress("success")

    assert check.lines()[1:] == ["- Passed: 102 checks on a1b2c3d, 99 of them skipped", DONE]
    assert check.lines() == [DONE]


def test_failures_are_named_with_their_links(ci, checks_of):
    ci.job("build", "timed_out", suite=1)
    ci.job("build", "success", suite=2)
    ci.workflow("Linux", "failure", suite=1)
    ci.workflow("macOS", "success", suite=2)
    ci.workflow("Docs", "startup_failure", suite=3)
    ci.statuses.append({"context": "jenkins", "state": "error", "target_url": None})

    assert checks_of("412").lines()[1:] == [
        "- Failed: 3 of 4 checks on a1b2c3d | Docs (startup failure) | build (timed out) https://ci.example/build"
        " | jenkins (error)",
        DONE,
    ]


def test_runs_that_later_ones_replaced_do_not_count(ci, checks_of):
    for suite, conclusion in ((1, "cancelled"), (2, "success")):
        ci.job(f"test of attempt {suite}", conclusion, suite=suite)
        ci.workflow("CI", conclusion, suite=suite)
        ci.job("coverage", conclusion, suite=suite + 10, app="codecov")

    assert checks_of("412")() == ["Passed: 2 checks on a1b2c3d"]


def test_until_passed_tells_each_failure_once_and_follows_a_push(ci, checks_of):
    check = checks_of("412", "--until-passed")
    ci.job("test", "failure")
    assert [len(check.lines()), check.lines()] == [2, []]
    ci.job("test", "failure")
    assert check()[0].startswith("Failed: 1 of 1 check")

    ci.push("f" * 40)
    assert check.lines() == []
    ci.job("test", "success")

    assert check.lines()[1:] == ["- Passed: 1 check on fffffff", DONE]


def test_commit_with_no_checks_or_only_a_first_quick_one_is_not_green(ci, checks_of):
    check = checks_of("fix/login")
    assert check.lines() == []
    assert "no checks yet" in check.lines("2026-09-01T08:10:00+00:00")[-1]
    assert check.lines() == []

    ci.job("licence", "success", app="cla", started_at="2026-09-01T08:11:55Z")

    assert [check(), check()] == [[], ["Passed: 1 check on a1b2c3d"]]


def test_token_that_may_not_read_workflows_still_gives_a_result(site, ci, checks_of):
    ci.job("test", "success")
    site.pages["/repos/octo/cat/actions/runs"] = (403, {}, {"message": "Resource not accessible"})

    assert checks_of("412")() == ["Passed: 1 check on a1b2c3d"]


def test_token_that_may_not_read_check_runs_is_a_failure_that_names_the_right_kind(site, ci, checks_of):
    site.pages["/repos/octo/cat/commits/fix/login/check-runs"] = (403, {}, {"message": "Resource not accessible"})

    with pytest.raises(SchedError, match="classic token"):
        checks_of("fix/login")()


def test_unknown_ref_is_named(ci, checks_of):
    with pytest.raises(SchedError, match="does not find `fix/logni` in octo/cat"):
        checks_of("fix/logni")()


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        ("checks", "needs `--ref`"),
        ("--ref main", "only with `checks`"),
        ("checks issues --ref main", "entry of their own"),
        ("checks --ref ../../../user", "is not a pull request's number"),
    ],
)
def test_bad_arguments_are_refused(args, problem, agent):
    with pytest.raises(SchedError, match=problem):
        agent.add(every="2m", script="watch:github", args=f"octo/cat {args}")
