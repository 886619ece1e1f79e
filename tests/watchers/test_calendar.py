"""`watch:calendar`: which events are reported, when, and at what cost."""

import pytest

from mur_sched.errors import SchedError
from mur_sched.watchers import calendar_events
from tests.watchers.polling import calendar, event, news

BERLIN = "Europe/Berlin"
OUTLOOK_ZONE = """\
BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T000000
TZOFFSETFROM:+0530
TZOFFSETTO:+0530
END:STANDARD
END:VTIMEZONE
"""


def at(time, day="09-01"):
    return f"2026-{day}T{time}:00+02:00"


def titles(lines):
    return [line.split(" | ")[1] for line in lines]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "work.ics"


@pytest.fixture
def check(watcher, file):
    """Added on Tuesday 1 September at 10:00 in Berlin."""
    return watcher("calendar", file, "--before", "30m", zone=BERLIN)


def test_event_is_reported_once_at_the_first_check_that_is_near_enough(check, file):
    details = (
        "DTEND:20260901T093000Z",
        "LOCATION:Room 2\\, upstairs",
        "X-GOOGLE-CONFERENCE:https://meet.example/abc",
        'ATTENDEE;CN="Lee, Ann":mailto:ann@example.com',
        "ATTENDEE:mailto:bo@example.com",
        "DESCRIPTION:<b>Agenda</b>\\nQ&amp\\;A <https://example.com/doc>",
        "BEGIN:VALARM\nUID:alarm\nDESCRIPTION:Reminder\nTRIGGER:-PT5M\nEND:VALARM",
    )
    file.write_text(calendar(event("Planning", ":20260901T090000Z", *details), event("Past", ":20260901T075900Z")))

    assert check(at("10:29")) == []
    assert check.lines(at("10:30")) == [
        "Coming up:",
        "- Tue 1 Sep at 11:00 until 11:30 | Planning | Room 2, upstairs | https://meet.example/abc"
        " | with Lee, Ann, bo@example.com | Agenda Q&A <https://example.com/doc>",
    ]
    file.write_text(calendar(event("Planning, renamed", ":20260901T090000Z", uid="Planning")))
    assert check(at("10:45")) == check(at("10:20")) == check(at("10:40")) == check(at("11:05")) == []


def test_series_keeps_its_time_of_day_and_its_skipped_moved_and_cancelled_days(watcher, file):
    def on(day, time="0900"):
        return f";TZID={BERLIN}:202610{day}T{time}00"

    file.write_text(
        calendar(
            event("Later", on(26, "1400"), f"RECURRENCE-ID{on(26)}", uid="Daily"),
            event("Daily", on(22), "RRULE:FREQ=DAILY;COUNT=7", f"EXDATE{on(23)}"),
            event("Daily", on(27), f"RECURRENCE-ID{on(27)}", "STATUS:CANCELLED"),
            event("Called off", on(24), "STATUS:CANCELLED"),
        )
    )

    assert watcher("calendar", file, "--before", "60d")() == [
        "Thu 22 Oct at 07:00 | Daily",
        "Sat 24 Oct at 07:00 | Daily",
        "Sun 25 Oct at 08:00 | Daily",
        "Mon 26 Oct at 13:00 | Later",
        "Wed 28 Oct at 08:00 | Daily",
    ]


def test_event_that_is_moved_after_its_report_is_reported_for_its_new_time(check, file):
    file.write_text(calendar(event("Call", ":20260901T082000Z")))
    assert check(at("10:01")) == ["Tue 1 Sep at 10:20 | Call"]

    file.write_text(calendar(event("Call", ":20260901T120000Z")))

    assert [check(at("10:25")), check(at("13:30"))] == [[], ["Tue 1 Sep at 14:00 | Call"]]


@pytest.mark.parametrize(
    ("start", "outline", "line"),
    [
        (":20260901T120000", "", "12:00 | It"),
        (":20260901T120000", "X-WR-TIMEZONE:Europe/London\n", "13:00 | It"),
        (";TZID=Eastern Standard Time:20260901T060000", "", "12:00 | It"),
        (';TZID="Customized Time Zone":20260901T153000', OUTLOOK_ZONE, "12:00 | It"),
        (
            ";TZID=Atlantis:20260901T120000",
            "",
            "12:00 | It | Its zone, Atlantis, is not known, so the time may be wrong.",
        ),
    ],
)
def test_times_are_shown_in_the_entrys_zone(start, outline, line, watcher, file):
    file.write_text(calendar(outline, event("It", start)))

    assert watcher("calendar", file, "--before", "1d", zone=BERLIN)() == [f"Tue 1 Sep at {line}"]


@pytest.mark.parametrize(
    ("option", "reported_at"),
    [([], [at("23:30")]), (["--all-day", "9am"], [at("08:30", "09-02")]), (["--all-day=skip"], [])],
)
def test_all_day_event_starts_at_midnight_or_at_a_chosen_time(option, reported_at, watcher, file):
    file.write_text(calendar(event("Fair", ";VALUE=DATE:20250902", "DTEND;VALUE=DATE:20250904", "RRULE:FREQ=YEARLY")))
    check = watcher("calendar", file, "--before", "30m", *option, zone=BERLIN)

    times = [at("23:29"), at("23:30"), at("08:29", "09-02"), at("08:30", "09-02"), at("08:30", "09-03")]
    heard = {time: lines for time in times if (lines := check(time))}

    assert heard == {time: ["Wed 2 Sep to Thu 3 Sep, all day | Fair"] for time in reported_at}


def test_event_that_began_in_downtime_is_told_and_a_clock_that_was_ahead_costs_no_reminder(check, file):
    file.write_text(calendar(event("Lunch", ":20260901T100000Z")))

    assert check.lines(at("18:00")) == ["Began since the last check:", "- Tue 1 Sep at 12:00 | Lunch"]
    assert [check(at("18:01")), check(at("10:05"))] == [[], []]
    assert [titles(check(at("11:30"))), check(at("12:10"))] == [["Lunch"], []]


def test_events_come_from_the_last_copy_while_the_server_is_down(site, watcher):
    tea = event("Tea", ":20260901T090000Z")
    site.pages["/cal"] = calendar(tea)
    check = watcher("calendar", f"{site.url}/cal", "--before", "30m", zone=BERLIN)
    assert check(at("10:01")) == check(at("10:02")) == [] and site.statuses == [200, 304]

    site.pages["/cal"] = (503, {}, "")
    with pytest.raises(SchedError, match="HTTP 503"):
        check(at("10:10"))
    reminder, warning = check(at("10:30"))
    assert reminder.endswith("Tea") and "HTTP 503" in warning

    site.pages["/cal"] = calendar(tea, event("Added meanwhile", ":20260901T082000Z"))
    assert titles(check(at("10:40"))) == ["Added meanwhile"]


def test_only_series_that_are_near_and_have_changed_are_parsed(check, file, monkeypatch):
    parsed, parse = [], calendar_events.icalendar.Event.from_ical
    monkeypatch.setattr(calendar_events.icalendar.Event, "from_ical", lambda text: parsed.append(text) or parse(text))
    events = [event("Old", ":20200101T090000Z"), event("Weekly", ":20200106T090000Z", "RRULE:FREQ=WEEKLY")]
    file.write_text(calendar(*events))
    check()
    check()
    file.write_text(calendar(*reversed(events)).replace("DTSTAMP:2026", "DTSTAMP:2027"))
    check()
    assert len(parsed) == 1

    file.write_text(calendar(*events, event("New", ":20260901T082000Z"), event("Far", ":20260920T082000Z")))
    assert titles(check()) == ["New"] and len(parsed) == 2
    assert titles(check("2026-09-20T08:00:00+00:00")) == ["Far", "Weekly"] and len(parsed) == 3
    assert check("2027-03-01T08:45:00+00:00")[0] == "Mon 1 Mar at 10:00 | Weekly"


def test_series_that_has_ended_or_not_begun_is_not_parsed_unless_it_has_a_date_nearby(check, file, monkeypatch):
    parsed, parse = [], calendar_events.icalendar.Event.from_ical
    monkeypatch.setattr(calendar_events.icalendar.Event, "from_ical", lambda text: parsed.append(text) or parse(text))
    past, ended = ":20260801T082000Z", "RRULE:FREQ=DAILY;UNTIL=20260810T082000Z"
    events = [
        event("Ended", past, ended),
        event("Ended", ":20260805T100000Z", "RECURRENCE-ID:20260805T082000Z"),
        event("Later", ":20260920T082000Z", "RRULE:FREQ=DAILY"),
        event("Ends today", past, "RRULE:FREQ=DAILY;UNTIL=20260901T082000Z"),
        event("Extra", past, ended, "RDATE:20260901T082000Z"),
        event("Moved", past, ended),
        event("Moved", ":20260901T082000Z", "RECURRENCE-ID:20260805T082000Z"),
        event("Rest moved", past, ended),
        event("Rest moved", ":20260828T082000Z", "RECURRENCE-ID;RANGE=THISANDFUTURE:20260805T082000Z"),
    ]
    file.write_text(calendar(*events))

    assert titles(check()) == ["Ends today", "Extra", "Moved", "Rest moved"]
    assert not [text for text in parsed if "UID:Ended" in text or "UID:Later" in text]
    assert titles(check("2026-09-20T08:00:00+00:00")) == ["Later"]


def test_escapes_and_quotes_in_what_is_reported_are_read(check, file):
    details = [
        'LOCATION;ALTREP="https://example.com/a:b":Room 2\\, left\\; C:\\\\new',
        'ATTENDEE;DELEGATED-FROM="mailto:x@example.com";CN="Lee; Ann: ^\'Annie^\'":mailto:ann@example.com',
        "attendee;cn=Bo;RSVP=TRUE:mailto:bo@example.com",
        "ATTENDEE;CN=:MAILTO:cy@example.com",
        "DESCRIPTION:One\\nTwo",
    ]
    file.write_text(calendar(event("Tea", ":20260901T082000Z", *details)))

    assert check()[0].split(" | ")[2:] == [
        "Room 2, left; C:\\new",
        'with Lee; Ann: "Annie", Bo, cy@example.com',
        "One Two",
    ]


def test_event_that_cannot_be_read_is_named_once_and_stops_no_other(check, file):
    start = ":20260901T082000Z"
    bad = [
        event("No date", ":soon"),
        event("Bad rule", start, "RRULE:FREQ=OFTEN"),
        event("Bad exception", start, "RRULE:FREQ=DAILY", "EXDATE:never"),
        event("Endless", ":20200101T090000Z", "RRULE:FREQ=SECONDLY"),
    ]
    file.write_text(calendar(*bad, event("Fine", start)))

    _, fine, heading, *problems = check.lines()

    assert fine.endswith("Fine") and heading == "Events that cannot be read:"
    assert [line[2:].split(" | ")[0] for line in problems] == ["No date", "Bad rule", "Bad exception", "Endless"]
    assert check() == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda clean: b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"),
        lambda clean: b"\n" + clean.replace(b"\nEND", b"\n\nEND").rstrip(),
        lambda clean: clean.replace("藥".encode(), b"\xe8\r\n\t\x97\xa5").replace(b"DTSTART:2026", b"dtstart:20\n 26"),
        lambda clean: calendar().encode() + clean + b"Saved by a tool that signs its files.",
        lambda clean: clean.replace(b"END:VEVENT", b"EXDATE;VALUE=DATE:\nEND:VEVENT").replace(b"\n", b" \t\n"),
    ],
)
def test_file_is_read_however_it_was_saved(saved, check, file):
    file.write_bytes(saved(calendar(event("吃藥", ":20260901T082000Z")).encode()))

    assert check() == ["Tue 1 Sep at 10:20 | 吃藥"]


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("KEY=hush", "is not an iCalendar file"),
        (calendar(event("Tea", ":20260901T082000Z"))[:-20], "is cut short"),
        (None, "No such file"),
    ],
)
def test_file_that_is_no_calendar_is_a_failure_that_quotes_none_of_it(content, error, check, file):
    if content:
        file.write_text(content)

    with pytest.raises(SchedError, match=error) as raised:
        check()
    assert "hush" not in str(raised.value)


def test_gate_gives_the_agent_an_event_that_outlasts_a_test_and_a_failed_turn(agent, model, watch, file):
    file.write_text(calendar(event("Review", ":20260901T182000")))
    run = watch("calendar", str(file), "--before", "2h", kind="turn", message="Brief me.", tz="Asia/Tokyo")
    agent.fire("w", test=True)
    model.down = True
    assert run().outcome == "failed"

    model.down = False

    assert [run().outcome, news(run())] == ["ok", []]
    assert model.heard == [["Tue 1 Sep at 18:20 | Review"]] * 2


@pytest.mark.parametrize(("every", "is_warned"), [("30m", False), ("1h", True), ("1d", True)])
def test_entry_that_checks_too_seldom_gets_a_warning(every, is_warned, agent):
    warnings = agent.add(every=every, script="watch:calendar", args="~/work.ics --before 30m").warnings

    assert any("reported after they began" in warning for warning in warnings) == is_warned
