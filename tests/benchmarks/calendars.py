"""What a rule's age costs, how soon a hopeless rule is refused, and what the check of the owner's words adds."""

import time
from contextlib import suppress
from itertools import count

from mur_sched.api import SchedError, Scheduler
from mur_sched.model.times import iso
from tests.benchmarks.homes import ms, report, timed, write_agent
from tests.benchmarks.punctuality import serving

ENTRIES = 1000
RULES = ("FREQ=DAILY", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU", "FREQ=DAILY;COUNT=20000")
HOPELESS = (
    {"rrule": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30;BYHOUR=9"},
    {"rrule": "FREQ=DAILY;INTERVAL=7;BYDAY=MO", "starts": "2030-01-01T09:00"},
    {"rrule": "FREQ=DAILY;COUNT=100000;BYHOUR=9"},
    {"cron": "0 9 * * 6", "workdays": "only", "holidays": "DE"},
)
WORDS = ("remind me every weekday at 7pm to water the plants", "每個工作日晚上七點提醒我澆花")


def rules(scratch, years):
    """The time to forecast a month of them, and how late the last is when all are due at once."""
    home, due = scratch / f"{years} years", int(time.time()) + 6
    starts = iso(due - years * 365 * 86400, "UTC")
    entries = [
        {"rrule": RULES[n % len(RULES)], "starts": starts, "tz": "UTC", "message": f"{n}"} for n in range(ENTRIES)
    ]
    write_agent(home, "rules", entries)
    with serving(home, "rules") as runtime:
        lateness = max(runtime.lateness(ENTRIES))
    owner = Scheduler(home).owner("rules")
    return timed(lambda: owner.forecast(until=iso(due + 30 * 86400, "UTC")), 5), lateness


def calendars(scratch):
    (new_forecast, new_burst), (old_forecast, old_burst) = rules(scratch, 0), rules(scratch, 10)
    report(
        f"a month of 1,000 rules, new: {ms(new_forecast)}; ten years old", ms(old_forecast), old_forecast / new_forecast
    )
    report(f"1,000 rules due at once, new: {ms(new_burst)}; ten years old", ms(old_burst), old_burst / new_burst)

    scheduler = Scheduler(scratch / "asks")
    scheduler.create_agent("mur", tz="Asia/Taipei")
    agent = scheduler.agent("mur")

    def refuse(fields):
        with suppress(SchedError):
            agent.propose({"message": "x", **fields})
            raise AssertionError(f"{fields} was taken")

    report(
        "the slowest refusal of a schedule that never fires",
        ms(max(timed(lambda f=each: refuse(f)) for each in HOPELESS)),
    )

    numbers = count()

    def propose(words):
        receipt = agent.propose({"cron": "0 7 * * 1-5", "message": f"{next(numbers)}", "asked_for": words})
        (agent.folder.proposals_path / f"{receipt.id}.yaml").unlink()

    unchecked = timed(lambda: propose(None), 101)
    for words in WORDS:
        checked = timed(lambda words=words: propose(words), 101)
        report(f"what a mismatch and its correction add to {ms(unchecked)}: {words[:12]}", ms(checked - unchecked))
