"""What a result amounts to: its outcome, what is delivered, and what the owner must hear."""

import re
from datetime import UTC

import msgspec
from msgspec import Struct

from mur_sched.model.daily_notices import was_told_today
from mur_sched.model.describe import entry_label
from mur_sched.model.entry import Entry, Policy, Reminder, Script, Turn, Work
from mur_sched.model.jobs import Result
from mur_sched.model.progress import EntryProgress, State
from mur_sched.model.records import Outcome, Run
from mur_sched.model.text import digest, plural, truncate
from mur_sched.model.times import HOUR, MINUTE, local

_RETRY_DELAYS = (5, MINUTE, 5 * MINUTE, 15 * MINUTE)
_REASONING = "think|thinking|thought|reasoning"  # the tags that models put round it
_MOST_CAUSES = 5  # in a day, or an error that is worded differently each time would give a notice each time


class Reply(Struct, frozen=True, gc=False):
    text: str  # empty for silence
    done: bool = False


class Evaluation(Struct, frozen=True, gc=False):
    outcome: Outcome
    text: str = ""
    notices: tuple[str, ...] = ()
    suspends: bool = False  # it was one failure too many


def read_reply(work: Work, output: str) -> Reply:
    """The output without the words that are meant for the scheduler."""
    if isinstance(work, Reminder):
        return Reply(output)
    if isinstance(work, Turn):
        return _read_turn(without_reasoning(output))
    rest, _, last = output.strip().rpartition("\n")
    signal = _json_object(last)
    done = signal.get("done") is True
    if signal.get("wakeAgent") is False:
        return Reply("", done)
    return Reply(rest.strip() if signal and signal.keys() <= {"done", "wakeAgent"} else output.strip(), done)


def without_reasoning(reply: str) -> str:
    """Marks inside code stay, so that a reply can still talk about them."""
    reply = re.sub(r"(?s)\A\s*Thinking\.\.\.\n.*?\.\.\.done thinking\.", "", reply)  # as Ollama prints it
    closing = re.search(r"(?m)^</think>", reply)
    if closing and not re.search("<think>|```", reply[: closing.start()]):
        reply = reply[closing.end() :]  # the opening mark was part of the model's prompt
    while opening := re.match(rf"\s*<({_REASONING})>", reply):
        reply = reply.partition(f"</{opening[1]}>")[2]
    if "</think>" in reply:
        reply = re.sub(r"(?s)(```.*?```|`[^`\n]*`)|<think>(?:(?!<think>).)*?</think>", r"\1", reply)
    return reply.strip()


def _read_turn(reply: str) -> Reply:
    rest, _, last = reply.rpartition("\n")
    done = _bare(last) == "DONE"
    text = rest.strip() if done else reply
    is_silence = _bare(text).upper() == "NOTHING" or _bare(text.rpartition("\n")[2]) == "NOTHING"
    return Reply("" if is_silence else text, done)


def _bare(word: str) -> str:
    return word.strip(" \t\r\n.。!*_`\"'")


def _json_object(line: str) -> dict[str, object]:
    try:
        return msgspec.json.decode(line, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return {}


def retry_delay(policy: Policy, attempts: int) -> int | None:
    """The wait before another attempt, if one is left. By default two retries outlast a minute's outage."""
    if attempts > policy.retries:
        return None
    if policy.retry_delay:
        return min(policy.retry_delay << min(attempts - 1, 20), max(policy.retry_delay, HOUR))
    return _RETRY_DELAYS[min(attempts, len(_RETRY_DELAYS)) - 1]


def evaluate_result(entry: Entry, progress: EntryProgress, run: Run, result: Result) -> Evaluation:
    """Decide the outcome of a run's last attempt, and bring `progress` up to date."""
    if result.failure:
        told = _failure(entry, progress, run, result)
        suspends = result.failure.is_failure and _suspend_if_failing(entry, progress, run)
        return Evaluation(result.failure, notices=told, suspends=suspends)
    reply = read_reply(entry.work, result.output)
    outcome, text = _deduplicate(entry, progress, reply.text, run.due + run.late)
    notices = []
    if progress.failures:
        notices.append(f"{entry_label(entry)} has recovered, after {plural(progress.failures, 'failure')}.")
        progress.failures = 0
        progress.notified_errors = None
    # A turn that is told of its gate's failure and stays silent must not hide it.
    warning = result.warning or (f"Its gate failed: {result.gate_error}" if result.gate_error and not text else "")
    if warning and _should_notify(progress, warning, _day_clock(entry, run)):
        notices.append(f"{entry_label(entry)}: {truncate(warning, 3000)}")
    if not result.gate_error:
        progress.watermark = run.started
    progress.has_reported = progress.has_reported or bool(reply.text)
    if (reply.done or result.gate_done) and entry.is_bounded and run.is_scheduled:
        if not (progress.ended or progress.has_reported):
            notices.append(nothing_to_report(entry, progress))
        progress.ended = progress.ended or State.DONE
        progress.has_reported = True
    return Evaluation(outcome, text, tuple(notices))


def nothing_to_report(entry: Entry, progress: EntryProgress) -> str:
    return f"{entry_label(entry)} has ended after {plural(progress.slots_used, 'run')}, with nothing to report."


def _deduplicate(entry: Entry, progress: EntryProgress, text: str, now: float) -> tuple[Outcome, str]:
    """`now` is when the run was claimed. Its end varies, so a window as long as the interval would hold by chance."""
    policy = entry.policy
    if not text:
        all_clear = f"All clear: {entry_label(entry)} has nothing more to report." if progress.alerting else ""
        progress.alerting = False
        progress.last_output = ""
        return Outcome.SILENT, all_clear
    if policy.alert:
        if progress.alerting and abs(now - progress.delivered_at) < policy.alert:
            return Outcome.DUPLICATE, ""
        progress.alerting = True
        progress.delivered_at = now
    elif policy.dedup:
        output = digest("".join(text.split()))[:16]
        if output == progress.last_output and abs(now - progress.delivered_at) < policy.dedup:
            return Outcome.DUPLICATE, ""
        progress.last_output = output
        progress.delivered_at = now
    return Outcome.OK, text


def _failure(entry: Entry, progress: EntryProgress, run: Run, result: Result) -> tuple[str, ...]:
    if result.failure is None or not result.failure.is_failure:
        return ()
    progress.failures += 1
    notices = []
    if _should_notify(progress, f"{result.failure} {result.error}", _day_clock(entry, run)):
        verb = {Outcome.TIMEOUT: "timed out", Outcome.INTERRUPTED: "was interrupted"}.get(result.failure, "failed")
        streak = f" ({progress.failures} failures in a row)" if progress.failures > 1 else ""
        message = "" if isinstance(entry.work, Script) else f"\nIts message: {entry.summary}"
        notices.append(f"{entry_label(entry)} {verb}{streak}: {truncate(result.error, 3000)}{message}")
    return tuple(notices)


def _suspend_if_failing(entry: Entry, progress: EntryProgress, run: Run) -> bool:
    has_failed_too_often = entry.policy.max_failures and progress.failures >= entry.policy.max_failures
    if has_failed_too_often and run.is_scheduled and not progress.ended:
        progress.ended = State.SUSPENDED
        return True
    return False


def _day_clock(entry: Entry, run: Run) -> float:
    """The run's due time on the wall clock, so that a daily entry's failures are always a whole day apart."""
    return local(run.due, entry.zone).replace(tzinfo=UTC).timestamp()


def _should_notify(progress: EntryProgress, error: str, now: float) -> bool:
    """True once a day for each cause."""
    cause = _cause_of(error[:2000])
    notified = progress.notified_errors or {}
    today = {known: told_at for known, told_at in notified.items() if was_told_today(told_at, now)}
    if cause in today or len(today) >= _MOST_CAUSES:
        return False
    progress.notified_errors = today | {cause: now}
    return True


def _cause_of(error: str) -> str:
    """Numbers and ids in an error do not make it another cause, but a status code does."""
    statuses = re.findall(r"(?:status|HTTP|code) (\d{1,3})\b", error)
    words = ["#" if re.search(r"\d", word) else word for word in error.split()]
    return digest([statuses, words])[:12]
