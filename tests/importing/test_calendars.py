"""A calendar's events and to-dos become reminders at the times of their alarms."""

from datetime import UTC, datetime, timedelta

import icalendar
import pytest
import recurring_ical_events

from tests.importing.support import accepted, alarm, calendar, event, firings, states

BERLIN = "DTSTART;TZID=Europe/Berlin:"
OUTLOOKS_ZONE = """BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T030000
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE"""


@pytest.mark.parametrize("minutes_before", [15, 600, 2 * 1440])
@pytest.mark.parametrize(
    ("start", "rule"),
    [
        ("20260105T093000", "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,FR"),
        ("20260105T093000", "FREQ=DAILY;INTERVAL=9;UNTIL=20270301T083000Z"),
        ("20260801T093000", "FREQ=MONTHLY;COUNT=7"),
        ("20260130T093000", "FREQ=MONTHLY"),
        ("20260106T093000", "FREQ=MONTHLY;INTERVAL=2;BYDAY=1TU"),
        ("20260130T093000", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"),
        ("19600301T093000", "FREQ=YEARLY"),
    ],
)
def test_series_fires_when_another_library_says_its_alarms_are(agent, clock, start, rule, minutes_before):
    text = calendar(event(BERLIN + start, f"RRULE:{rule}", alarm(f":-PT{minutes_before}M")))
    now, end = datetime.fromtimestamp(clock(), UTC), datetime(2029, 1, 1, tzinfo=UTC)
    events = recurring_ical_events.of(icalendar.Calendar.from_ical(text)).between(now, end + timedelta(7))
    alarms = [each.start - timedelta(minutes=minutes_before) for each in events]

    accepted(agent, text)

    assert [each.at.timestamp() for each in agent.forecast(until=end)] == [
        each.timestamp() for each in alarms if now < each <= end
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["DTSTART:20260902T100000Z"], ["09-02T10:00"]),
        (["DTSTART;TZID=Pacific Standard Time:20260902T100000"], ["09-02T17:00"]),
        (["DTSTART;VALUE=DATE:20260905"], ["09-05T09:00"]),
        (["DTSTART;VALUE=DATE:20260905", alarm(":-PT15H")], ["09-04T09:00"]),
        (["DTSTART:20260902T100000Z", alarm(":-P1D"), alarm(":-PT5M")], ["09-01T10:00", "09-02T09:55"]),
        (["DTSTART:20260902T100000Z", "DURATION:PT1H", alarm(";RELATED=END:-PT5M")], ["09-02T10:55"]),
        (["DTSTART:20260902T100000Z", alarm(";VALUE=DATE-TIME:20260901T200000Z")], ["09-01T20:00"]),
        (["DTSTART:20260902T100000Z", alarm(":-PT10M", "REPEAT:1", "DURATION:PT5M")], ["09-02T09:50", "09-02T09:55"]),
        (["DTSTART:20260901T083000Z", alarm(":-PT1H")], ["09-01T08:30"]),
        (["DTSTART:20260802T100000Z", "RDATE:20260903T110000Z,20260904T120000Z"], ["09-03T11:00", "09-04T12:00"]),
        (["DTSTART:20260902T100000Z", "RRULE:FREQ=HOURLY;INTERVAL=8;COUNT=2"], ["09-02T10:00", "09-02T18:00"]),
        (["DTSTART:20260902T100000Z", "RRULE:FREQ=WEEKLY;BYDAY=FR;COUNT=2"], ["09-02T10:00", "09-04T10:00"]),
        (
            ["DTSTART:20260902T100000Z", "RRULE:FREQ=DAILY;COUNT=3", "EXDATE;VALUE=DATE:20260903", alarm(":-PT11H")],
            ["09-01T23:00", "09-03T23:00"],
        ),
        (
            ["DTSTART:20260902T100000Z", "RRULE:FREQ=DAILY;COUNT=2", "RDATE:20260909T080000Z"],
            ["09-02T10:00", "09-03T10:00", "09-09T08:00"],
        ),
    ],
)
def test_event_fires_at_its_alarms_or_else_at_its_start(agent, lines, expected):
    accepted(agent, calendar(event(*lines)))

    assert firings(agent, 5) == [f"2026-{each}" for each in expected]


def test_event_whose_alarm_was_sent_is_not_imported_again_before_it_starts(world, agent):
    text = calendar(event("DTSTART:20260902T100000Z", alarm(":-P1D")))
    accepted(agent, text)
    world.tick("2h")

    assert (states(accepted(agent, text)), agent.results()) == (["ended"], ["Stand-up (starts in 1d)"])


def test_moved_cancelled_and_excluded_occurrences(agent):
    series = event(BERLIN + "20260902T090000", "RRULE:FREQ=DAILY;COUNT=5", "EXDATE:20260903T070000Z")
    moved = event("RECURRENCE-ID;TZID=Europe/Berlin:20260904T090000", BERLIN + "20260904T150000")
    cancelled = event("RECURRENCE-ID:20260905T070000Z", BERLIN + "20260905T090000", "STATUS:CANCELLED")

    accepted(agent, calendar(moved, series, cancelled))

    assert firings(agent, 9) == ["2026-09-02T07:00", "2026-09-04T13:00", "2026-09-06T07:00"]


def test_series_is_taken_however_many_of_its_past_occurrences_were_left_out(world, agent):
    past = [f"EXDATE:2025{month:02}{day:02}T090000Z" for month in range(1, 13) for day in range(1, 13)]
    text = calendar(event("DTSTART:20250101T090000Z", "RRULE:FREQ=DAILY", *past, "EXDATE:20260902T090000Z"))

    accepted(agent, text)

    assert firings(agent, 2) == ["2026-09-01T09:00", "2026-09-03T09:00"]
    world.tick("2d")
    assert states(accepted(agent, text)) == ["known"]


def test_zone_that_the_file_defines_keeps_its_clock_changes(agent):
    accepted(
        agent, calendar(OUTLOOKS_ZONE, event("DTSTART;TZID=Customized Time Zone:20261019T090000", "RRULE:FREQ=WEEKLY"))
    )

    assert firings(agent, 2) == ["2026-10-19T07:00", "2026-10-26T08:00"]


def test_two_files_may_define_different_zones_of_one_name(agent):
    start = "DTSTART;TZID=Customized Time Zone:20261019T090000"
    further_east = OUTLOOKS_ZONE.replace("+0200", "+0300").replace("+0100", "+0200")

    accepted(agent, calendar(OUTLOOKS_ZONE, event(start)))
    accepted(agent, calendar(further_east, event(start, uid="two", summary="Lunch")))

    assert firings(agent) == ["2026-10-19T06:00", "2026-10-19T07:00"]


def test_to_do_is_sent_when_it_is_due_unless_it_is_done(world):
    agent = world.create("mur", tz="Asia/Taipei")
    due = event(
        "DTSTART:20260901T090000", "DUE:20260902T170000", "LOCATION:Desk\\, left", kind="VTODO", summary="Taxes"
    )
    done = event("DUE:20260902T170000", "STATUS:COMPLETED", kind="VTODO", uid="two")

    assert states(accepted(agent, calendar(due, done))) == ["accepted", "ended"]
    world.tick("2026-09-02T17:00+08:00")

    assert agent.results() == ["Taxes\nDesk, left"]


@pytest.mark.parametrize(
    "bad",
    [
        event("DTSTART:2026x"),
        event("DUE:2026x", kind="VTODO"),
        event("DTSTART;TZID=Nowhere:20260902T100000"),
        event("DTSTART:20260902T100000Z", "RRULE:FREQ=DAILY;INTERVAL=0"),
        event("DTSTART:20260902T100000Z", "RRULE:FREQ=YEARLY;BYWEEKNO=20"),
        event("DTSTART:20260902T100000Z", alarm(":soon")),
        event(kind="VTODO"),
        "BEGIN:VEVENT\nDTSTART:20260902T100000Z",
    ],
)
def test_bad_event_is_named_by_its_line_and_stops_no_other(agent, bad):
    report = accepted(agent, calendar(bad, event("DTSTART:20260902T100000Z", uid="good")))

    assert (states(report), report.jobs[0].where) == (["refused", "accepted"], "line 3")


def test_line_that_is_folded_inside_a_character_is_read_whole(agent):
    clean = calendar(event("DTSTART:20260902T100000Z", summary="吃藥")).encode()
    saved = (
        b"\xef\xbb\xbf" + clean.replace(b"\n", b" \n").replace(b"\x90", b"\n\t\x90").replace(b"\n", b"\r\n").rstrip()
    )

    assert accepted(agent, saved).jobs[0].title == "吃藥"
