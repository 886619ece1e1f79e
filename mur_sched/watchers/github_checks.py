"""`watch:github … checks`: whether the checks of a pull request, branch or commit have finished, and how.

GitHub keeps three lists for a commit. Check runs are the jobs of Actions and of apps, and commit statuses come from
other services. Workflow runs show that jobs are still to come, and which check runs a later run has replaced.
"""

import re
from argparse import Namespace
from datetime import datetime
from typing import TypeVar
from urllib.parse import quote

from msgspec import Struct

from mur_sched.errors import SchedError
from mur_sched.model.text import plural, quoted
from mur_sched.model.times import MINUTE
from mur_sched.watchers.environment import RunEnvironment
from mur_sched.watchers.github_api import RepositoryApi, decoded
from mur_sched.watchers.http import StatusError
from mur_sched.watchers.state import NewsItem, WatcherState

T = TypeVar("T")

_PULL_REQUEST = r"#(\d+)|(\d{1,6})"  # seven digits could be the start of a commit's id
_NOT_FAILURES = ("success", "neutral", "skipped")
_MOST_PAGES = 30
_MOST_NAMED = 10
_TIME_TO_REGISTER = 30  # after a push, a quick check can finish before the others are listed
_LONGEST_WITHOUT_CHECKS = 10 * MINUTE


class _Commit(Struct):
    sha: str


class _PullRequest(Struct):
    head: _Commit


class _App(Struct, frozen=True):
    slug: str = ""


class _Suite(Struct):
    id: int = 0


class _CheckRun(Struct):
    id: int
    name: str
    status: str
    head_sha: str = ""
    conclusion: str | None = None
    html_url: str | None = None
    started_at: datetime | None = None
    app: _App | None = None
    check_suite: _Suite | None = None


class _CheckRuns(Struct):
    check_runs: list[_CheckRun]


class _Status(Struct):
    context: str
    state: str
    id: int = 0
    target_url: str | None = None
    created_at: datetime | None = None


class _Statuses(Struct):
    """Its own `state` is not read, since that is `pending` for a commit that has no statuses."""

    sha: str
    statuses: list[_Status]


class _WorkflowRun(Struct):
    id: int
    workflow_id: int
    event: str
    check_suite_id: int = 0
    name: str | None = None
    status: str | None = None
    conclusion: str | None = None
    html_url: str = ""


class _WorkflowRuns(Struct):
    workflow_runs: list[_WorkflowRun]


class _Check(Struct, frozen=True):
    """A finished check, from any of the three lists."""

    id: int
    name: str
    result: str
    url: str | None
    began: datetime | None = None


def poll_checks(api: RepositoryApi, options: Namespace, state: WatcherState) -> bool:
    """True once there is nothing more to wait for."""
    now = RunEnvironment.read().started
    pull_request = re.fullmatch(_PULL_REQUEST, options.ref)
    number = pull_request and (pull_request[1] or pull_request[2])
    heading = f"Checks of {options.repository} {f'#{number}' if number else options.ref}"
    try:
        ref = _all_pages(api, f"pulls/{number}", _PullRequest)[0].head.sha if number else options.ref
        finished = _finished_checks(api, ref)
    except StatusError as error:
        if error.status == 403:
            raise SchedError(error.cause, "A private repository needs a classic token with the `repo` scope.") from None
        if error.status not in (404, 422):
            raise
        raise SchedError(
            f"GitHub does not find {quoted(options.ref)} in {options.repository}: {error.cause}",
            "Check `--ref`, and that it has been pushed. A private repository needs a token.",
        ) from None
    if finished and not finished[1]:
        if now - state.since >= _LONGEST_WITHOUT_CHECKS:
            state.take(heading, [NewsItem("any checks", "There are no checks yet. They are reported if they come.")])
        return False
    state.take(heading, [NewsItem("any checks", None)])
    if finished is None or _have_just_begun(finished[1], now):
        return False
    sha, checks = finished
    failed = sorted((check for check in checks if check.result not in _NOT_FAILURES), key=lambda check: check.name)
    # A check that is run again and fails again has another id or start, and so is news.
    version = [[check.id, check.name, check.began] for check in failed]
    state.take(heading, [NewsItem(sha, _summary(sha, checks, failed), version)])
    return not (failed and options.until_passed)


def _finished_checks(api: RepositoryApi, ref: str) -> tuple[str, list[_Check]] | None:
    """The commit and its checks, or None while any is unfinished. That mostly takes only the first request."""
    commit = f"commits/{quote(ref)}"
    runs = [run for page in _all_pages(api, f"{commit}/check-runs?per_page=100", _CheckRuns) for run in page.check_runs]
    runs = _without_repeats(runs)
    if any(run.status != "completed" for run in runs):
        return None
    status_pages = _all_pages(api, f"{commit}/status?per_page=100", _Statuses)
    sha = status_pages[0].sha
    statuses = [status for page in status_pages for status in page.statuses]
    has_moved = any(run.head_sha not in ("", sha) for run in runs)  # by a push between the two requests
    if has_moved or any(status.state == "pending" for status in statuses):
        return None
    from_runs = _checks_of_current_workflows(runs, _workflow_runs(api, sha))
    if from_runs is None:
        return None
    from_statuses = [_Check(each.id, each.context, each.state, each.target_url, each.created_at) for each in statuses]
    return sha, from_runs + from_statuses


def _without_repeats(runs: list[_CheckRun]) -> list[_CheckRun]:
    """An app's newest run of each name. Two workflows can have jobs of one name, so Actions are taken by suite."""
    newest = {}
    for run in sorted(runs, key=lambda run: run.id):
        is_action = run.app is not None and run.app.slug == "github-actions"
        newest[run.app, run.name, _suite_of(run) if is_action else None] = run
    return list(newest.values())


def _checks_of_current_workflows(runs: list[_CheckRun], workflows: list[_WorkflowRun]) -> list[_Check] | None:
    """Without the jobs of a workflow that has since run again for the same event. None while one is unfinished."""
    current = {(each.workflow_id, each.event): each for each in sorted(workflows, key=lambda each: each.id)}.values()
    if any(each.status != "completed" for each in current):
        return None
    replaced = {each.check_suite_id for each in workflows} - {each.check_suite_id for each in current}
    runs = [run for run in runs if _suite_of(run) not in replaced]
    checks = [_Check(run.id, run.name, run.conclusion or "unknown", run.html_url, run.started_at) for run in runs]
    failed_suites = {_suite_of(run) for run in runs if run.conclusion not in _NOT_FAILURES}
    for each in current:
        # One that could not start, or that waits for a maintainer's approval, has no job to show it.
        if each.conclusion not in _NOT_FAILURES and each.check_suite_id not in failed_suites:
            checks.append(_Check(each.id, each.name or "a workflow", each.conclusion or "unknown", each.html_url))
    return checks


def _suite_of(run: _CheckRun) -> int | None:
    return run.check_suite.id if run.check_suite else None


def _workflow_runs(api: RepositoryApi, sha: str) -> list[_WorkflowRun]:
    try:
        pages = _all_pages(api, f"actions/runs?head_sha={quote(sha)}&per_page=100", _WorkflowRuns)
    except StatusError as error:
        if error.status in (403, 404):  # the server has no Actions, or the token may not read them
            return []
        raise
    return [run for page in pages for run in page.workflow_runs]


def _all_pages(api: RepositoryApi, path: str, shape: type[T]) -> list[T]:
    too_many = SchedError(f"The commit has more than {_MOST_PAGES} pages of checks.")
    return [
        decoded(page, shape) for page in api.pages_from(api.fetcher.get(f"{api.url}/{path}"), _MOST_PAGES, too_many)
    ]


def _have_just_begun(checks: list[_Check], now: float) -> bool:
    return all(check.began and abs(now - check.began.timestamp()) < _TIME_TO_REGISTER for check in checks)


def _summary(sha: str, checks: list[_Check], failed: list[_Check]) -> str:
    if not failed:
        skipped = sum(check.result == "skipped" for check in checks)
        return f"Passed: {plural(len(checks), 'check')} on {sha[:7]}" + (
            f", {skipped} of them skipped" if skipped else ""
        )
    named = [
        f"{check.name} ({check.result.replace('_', ' ')}) {check.url or ''}".strip() for check in failed[:_MOST_NAMED]
    ]
    more = [f"and {len(failed) - _MOST_NAMED} more"] if len(failed) > _MOST_NAMED else []
    return " | ".join([f"Failed: {len(failed)} of {plural(len(checks), 'check')} on {sha[:7]}", *named, *more])
