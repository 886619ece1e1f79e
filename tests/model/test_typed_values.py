"""Times and durations as people type them."""

import pytest

from mur_sched.errors import FieldsError, SchedError
from mur_sched.model.instants import parse_instant, parse_span
from mur_sched.model.past_times import past_instant
from mur_sched.model.text import escape_hidden
from mur_sched.model.times import parse_duration, parse_zone
from tests.support.harness import at

NOW = at("2026-09-01T08:00+08:00").timestamp()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2026-09-02T10:00", "2026-09-02T10:00+08:00"),
        (" 2026-09-02 10:00:30 ", "2026-09-02T10:00:30+08:00"),
        ("2026-09-02T10:00:00.123456789Z", "2026-09-02T10:00+00:00"),
        ("2026-09-02 10:00 -05:00", "2026-09-02T10:00-05:00"),
        ("Wed 2026-09-02 10:00 +08:00", "2026-09-02T10:00+08:00"),
        ("2026/9/2 10:00", "2026-09-02T10:00+08:00"),
        ("2026-09-02 10:00 UTC", "2026-09-02T10:00+00:00"),
        ("2026-09-02 10:00 GMT+9", "2026-09-02T10:00+09:00"),
        ("2 Sep 2026 3pm", "2026-09-02T15:00+08:00"),
        ("25/12/2026 09:00", "2026-12-25T09:00+08:00"),
        ("tomorrow at 10am", "2026-09-02T10:00+08:00"),
        ("10:00", "2026-09-01T10:00+08:00"),
        ("07:00", "2026-09-02T07:00+08:00"),
        ("friday 9:30", "2026-09-04T09:30+08:00"),
        ("tuesday 7:00", "2026-09-08T07:00+08:00"),
        ("２０２６-０９-０２ １０：００", "2026-09-02T10:00+08:00"),
        ("friday noon", "2026-09-04T12:00+08:00"),
        ("next monday 9:00", "2026-09-07T09:00+08:00"),
        ("next tuesday 9:00", "2026-09-08T09:00+08:00"),
        ("Wed 2026-09-02 10:00 +08:00 (Asia/Taipei)", "2026-09-02T10:00+08:00"),
        ("Wed 2026-09-02 10:00 -04:00 (America/New_York)", "2026-09-02T10:00-04:00"),
        ("Wed 2026-09-02 10:00 +00:00 (UTC)", "2026-09-02T10:00+00:00"),
        ("2026-09-02 09:00:00-10:00", "2026-09-02T09:00-10:00"),
        ("2026-09-02T09:00-10:00", "2026-09-02T09:00-10:00"),
        ("tomorrow 9:00 Europe/Berlin", "2026-09-02T09:00+02:00"),
        ("Wed, 02 Sep 2026 10:00:00 GMT", "2026-09-02T10:00+00:00"),
        ("Wed Sep 2 10:00:00 2026", "2026-09-02T10:00+08:00"),
        ("September 2nd, 2026 at 9.30 p.m.", "2026-09-02T21:30+08:00"),
        ("tonight at 8", "2026-09-01T20:00+08:00"),
        ("tomorrow evening at 7:30", "2026-09-02T19:30+08:00"),
        ("the day after tomorrow at 12am", "2026-09-03T00:00+08:00"),
        ("midnight", "2026-09-02T00:00+08:00"),
        ("the 14th at 9", "2026-09-14T09:00+08:00"),
        ("Feb 1 9am", "2027-02-01T09:00+08:00"),
        ("Aug 31 9am", "2026-08-31T09:00+08:00"),
        ("at nine", "2026-09-01T09:00+08:00"),
        ("Nine thirty PM", "2026-09-01T21:30+08:00"),
        ("tomorrow nine-forty-five", "2026-09-02T09:45+08:00"),
        ("seven oh five", "2026-09-02T07:05+08:00"),
        ("friday nine at night", "2026-09-04T21:00+08:00"),
        ("half past 8", "2026-09-01T08:30+08:00"),
        ("quarter to 9", "2026-09-01T08:45+08:00"),
        ("quarter to 12 pm", "2026-09-01T11:45+08:00"),
        ("tonight at a quarter to twelve", "2026-09-01T23:45+08:00"),
        ("quarter to one in the afternoon", "2026-09-01T12:45+08:00"),
        ("twenty five past eight", "2026-09-01T08:25+08:00"),
        ("friday at ten to nine", "2026-09-04T08:50+08:00"),
        ("ten minutes to noon", "2026-09-01T11:50+08:00"),
        ("the first of October at nine", "2026-10-01T09:00+08:00"),
        ("the twenty second at nine", "2026-09-22T09:00+08:00"),
        ("october five ten am", "2026-10-05T10:00+08:00"),
    ],
)
def test_typed_time(typed, meant):
    assert parse_instant(typed, "Asia/Taipei", now=NOW) == at(meant).timestamp()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("03/04/2027 10:00", "ambiguous"),
        ("soon", "not a time"),
        ("10", "not a whole date"),
        ("10m", "a length of time"),
        ("2h", "a length of time"),
        ("in 2 hours", "a length of time"),
        ("2026-09-02", "no time of day"),
        ("2026-09-02 10:00 CST", "not a time"),
        ("2026-02-30T10:00", "not a time"),
        ("2026-13-01T10:00", "not a time"),
        ("Mon 2026-09-02 10:00", "is a Wednesday"),
        ("tomorrow 9:00-10:00", "two times"),
        ("2026-09-02 09:00-10:00", "two times"),
        ("tomorrow 9:00 - 10:00", "two times"),
        ("tomorrow 9am-5pm", "two times"),
        ("tomorrow 9-10am", "two times"),
        ("tomorrow 9am and 5pm", "two times"),
        ("tomorrow 9am 5pm", "two times"),
        ("monday tuesday 9:00", "several weekdays"),
        ("monday and friday at 9", "start with `every`"),
        ("mon-fri at 9", "start with `every`"),
        ("tomorow 9am", "Did you mean `tomorrow`"),
        ("friday night at 9 sharp", "`sharp` is not understood"),
        ("next week", "names no single day"),
        ("14 febuary 9am", "Did you mean `february`"),
        ("tomorrow 5 Sep 9:00", "two dates"),
        ("next friday 9:00", "Fri 2026-09-04, or Fri 2026-09-11"),
        ("friday midnight", "ambiguous"),
        ("tomorrow morning", "no time of day"),
        ("tomorrow morning 9pm", "not in the morning"),
        ("tomorrow 13pm", "not a time of day"),
        ("tomorrow 9:00 sharp", "`sharp` is not understood"),
        ("2026-09-02 10:00 +09:00 (Asia/Taipei)", "contradicts itself"),
        ("in ten minutes", "a length of time"),
        ("tomorrow ten to eleven", "one time or two"),
        ("at nine to five", "two times"),
        ("at nine-ten", "two times"),
        ("friday quarter to midnight", "Write it as 23:45"),
        ("half eight", "`half` is not understood"),
        ("at five past", "`past` is not understood"),
        ("at two hundred", "`hundred` is not understood"),
        ("70 past 8", "not a time of day"),
        ("5 march twenty thirty", "not understood"),
        ("2nd wednesday 9am", "counts the weekdays"),
        ("first thursday 9am", "counts the weekdays"),
    ],
)
def test_time_that_could_be_misread_is_refused(typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse_instant(typed, "Asia/Taipei", now=NOW)


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("friday quarter to 9", "04T08:45:00", "04T08:45:00"),
        ("friday at ten to nine to saturday noon", "04T08:50:00", "05T12:00:00"),
        ("friday at ten to monday", "04T10:00:00", "07T23:59:59"),
    ],
)
def test_to_within_a_time_makes_no_range(typed, first, last):
    span = parse_span(typed, "Asia/Taipei", now=NOW)

    assert [span.first, span.last] == [at(f"2026-09-{each}+08:00").timestamp() for each in (first, last)]


def test_time_to_look_back_to_may_be_in_words():
    assert past_instant("two days ago", "Asia/Taipei", NOW) == at("2026-08-30T08:00+08:00").timestamp()


def test_occurrence_is_moved_to_an_hour_in_words(agent):
    entry = agent.add(cron="0 12 * * *", message="x")

    agent.move(entry.id, "eleven")

    assert agent.entry(entry.id).next.hour == 11


def test_time_in_a_file_must_not_depend_on_when_it_is_read():
    with pytest.raises(ValueError, match="whole date"):
        parse_instant("10:00", "UTC")


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        *[("90", 90), ("1h30m", 5400), ("1h 30m", 5400), ("1.5H", 5400), ("2 days", 172800)],
        *[("hour", 3600), ("an hour", 3600), ("+15m", 900), ("P1D", 86400), ("PT1H30M", 5400)],
        *[("ten minutes", 600), ("Forty-five mins", 2700), ("an hour and ten minutes", 4200)],
        *[("an hour and a half", 5400), ("two and a half hours", 9000), ("a quarter of an hour", 900)],
    ],
)
def test_typed_duration(typed, seconds):
    assert parse_duration(typed) == seconds


@pytest.mark.parametrize(
    "typed",
    ["", "-5m", "1h30", "5 months", "P1M", "P", "0.5s", "1,5h", "9" * 30, "ten", "six M", "two hundred minutes"],
)
def test_unclear_duration_is_refused(typed):
    with pytest.raises(ValueError, match=r"\w"):
        parse_duration(typed)


def test_zone_in_any_case_and_a_hint_for_a_city():
    assert parse_zone("america/new york") == "America/New_York"
    with pytest.raises(ValueError, match="Asia/Taipei"):
        parse_zone("Taipei")


@pytest.mark.parametrize("typed", ["GMT+8", "UTC+8", "utc-5", "+08:00", "CST", "IST"])
def test_no_zone_is_suggested_that_means_something_else(typed):
    with pytest.raises(ValueError, match="not a time zone") as refusal:
        parse_zone(typed)

    assert "Did you mean" not in str(refusal.value)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"at": "2027-07-01T09:00", "tz": "EST"}, "America/New_York"),
        ({"cron": "CRON_TZ=EST 0 9 * * *"}, "America/New_York"),
        ({"in_": "6M"}, "minutes or months"),
        ({"every": "1h", "for_": "6M"}, "minutes or months"),
        ({"every": "1h", "not_before": "2027-01-01"}, "Did you mean `starts`"),
    ],
)
def test_value_that_could_be_misread_is_refused_when_typed(agent, fields, cause):
    with pytest.raises(FieldsError, match=cause):
        agent.add(message="x", **fields)


def test_value_that_a_profile_already_holds_loads_with_a_warning(agent):
    agent.write_profile("""
        lifecycle:
          schedule:
            - {at: 2027-07-01 09:00, tz: EST, message: zone}
            - {every: 6M, message: interval}
            - {at: 2027-07-01 9:00-10:00, message: range}
            - {at: 2027 July 1 9am, message: odd order}
    """)

    zone, interval, time_range, odd_order = agent.entries()

    assert [view.state for view in (zone, interval, time_range, odd_order)] == ["active"] * 4
    assert (zone.next, time_range.next) == (at("2027-07-01T09:00-05:00"), at("2027-07-01T09:00-10:00"))
    assert "America/New_York" in zone.warnings[0] and "months" in interval.warnings[0]
    assert "two times" in time_range.warnings[0]


def test_zone_before_a_cron_expression_is_taken(agent):
    added = agent.add(cron="CRON_TZ=Europe/Berlin 0 9 * * *", message="x")

    assert (added.fields["cron"], added.fields["tz"]) == ("0 9 * * *", "Europe/Berlin")


def test_warning_is_for_months_that_are_skipped_and_not_for_a_birthday(agent):
    def warnings(**fields):
        return " ".join(agent.propose(message="x", **fields).warnings)

    assert "skips 5 months" in warnings(cron="0 9 31 * *")
    assert "except in leap years" in warnings(rrule="FREQ=MONTHLY;BYMONTHDAY=29;BYHOUR=9")
    assert "repeats every year" in warnings(cron="0 9 15 3 *", asked_for="on 15 March")
    assert warnings(cron="0 9 15 3 *", asked_for="for her birthday, each year") == ""
    assert agent.add(every="year on 16 March at 9:00", message="y").warnings == []


def test_hidden_characters_are_spelled_out_and_emoji_are_not():
    whole = "記得吃藥 👨‍👩‍👧 ❤️‍🔥 1️⃣ 🏴󠁧󠁢󠁳󠁣󠁴󠁿"

    assert escape_hidden(whole) == whole
    assert escape_hidden("a\x1b[2Jb\u202ec\u200dd\U000e0041") == "a<U+001B>[2Jb<U+202E>c<U+200D>d<U+E0041>"


@pytest.mark.parametrize(
    "fields",
    [
        {"at": "tomorrow at three"},
        {"at": "friday 3:30"},
        {"at": "half past 4"},
        {"every": "day at 3"},
        {"every": "day at 2 and 5"},
        {"every": "hour from 1 to 5"},
    ],
)
def test_early_hour_without_am_or_pm_is_refused_as_ambiguous(agent, fields):
    with pytest.raises(SchedError, match=r"is ambiguous: 0\d:\d0, or 1\d:\d0\?"):
        agent.add(message="Call", **fields)


@pytest.mark.parametrize(
    ("fields", "first"),
    [
        ({"at": "tomorrow 03:30"}, "03:30"),
        ({"at": "tomorrow at three in the afternoon"}, "15:00"),
        ({"at": "2026-09-02 3:30"}, "03:30"),
        ({"at": "tomorrow at 6"}, "06:00"),
        ({"every": "wednesday at 3 and 15"}, "03:00"),
    ],
)
def test_early_hour_is_taken_where_its_half_of_the_day_is_clear(agent, fields, first):
    assert f"{agent.add(message='Call', **fields).next:%H:%M}" == first


def test_time_of_day_alone_does_not_bring_a_one_off_forward_to_another_day(agent):
    entry = agent.add(at="thursday 09:00", message="Dentist")
    proposal = agent.propose(at="thursday 09:00", message="Vet")
    both = "`2026-09-03 15:00` or `2026-09-01 15:00`"

    with pytest.raises(FieldsError, match=both):
        agent.owner.update(entry.id, {"at": "3pm"})
    with pytest.raises(FieldsError, match=both):
        agent.owner.supersede(proposal.id, {"at": "3pm"})


@pytest.mark.parametrize(("typed", "meant"), [("3pm", "2026-09-01T15:00Z"), ("7am", "2026-09-02T07:00Z")])
def test_time_of_day_alone_changes_a_one_off_where_it_has_one_meaning(agent, typed, meant):
    entry = agent.add(at="today 22:00", message="Pill")

    assert agent.owner.update(entry.id, {"at": typed}).next == at(meant)


@pytest.mark.parametrize(
    "fields",
    [
        {"every": "day at 0:00, 8:00 and 23:30 for 7 days starting 22 October"},
        {"every": "day at 0:00, 8:00 and 23:30 for 7 days", "starts": "22 October"},
        {"every": "day at 0:00, 8:00 and 23:30 starting 22 October", "for": "7d"},
        {"every": "day at 0:00, 8:00 and 23:30", "starts": "22 October", "for": "1w"},
    ],
)
def test_length_counts_from_the_start_and_by_the_clock(agent, fields):
    """The clocks go back on 25 October."""
    agent.add(message="Antibiotic", tz="Europe/London", **fields)

    firings = agent.forecast(count=100)
    assert (len(firings), firings[-1].at) == (21, at("2026-10-28T23:30Z"))


def test_length_in_hours_is_elapsed_time(agent):
    entry = agent.add(every="1h", starts="24 October", message="Look", tz="Europe/London", **{"for": "48h"})

    assert at(entry.fields["not_after"]) == at("2026-10-25T22:59:59Z")


@pytest.mark.parametrize(
    ("typed", "code"), [("England", "GB-ENG"), ("northern ireland", "GB-NIR"), ("Germany-Bayern", "DE-BY")]
)
def test_region_for_holidays_is_taken_by_name(agent, typed, code):
    assert agent.add(every="workday at 9", holidays=typed, message="Plan").fields["holidays"] == code
