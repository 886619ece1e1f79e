"""Schedules in words: how a phrase is stored, how it is printed, and that the print can be typed back."""

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from mur_sched.errors import FieldsError
from mur_sched.model.phrases.grammar import EXAMPLES
from tests.support.schedules import Schedule


@pytest.mark.parametrize(
    ("typed", "stored", "printed"),
    [
        ("weekday at 8:30", "30 8 * * 1-5", "every weekday at 08:30"),
        ("day at 8:00 and 20:00", "0 8,20 * * *", "every day at 08:00 and 20:00"),
        ("mon, wed and fri 7am", "0 7 * * 1,3,5", "every Monday, Wednesday and Friday at 07:00"),
        ("month on the 1st at 9:00", "0 9 1 * *", "every month on the 1st at 09:00"),
        ("second thursday 10:00", "0 10 * * 4#2", "every month on the second Thursday at 10:00"),
        ("last friday 16:00", "0 16 * * 5L", "every month on the last Friday at 16:00"),
        ("last workday 17:00", "0 17 L * *", "every month on the last working day at 17:00"),
        ("year on 15 March at 9:00", "0 9 15 3 *", "every year on 15 March at 09:00"),
        ("Every Sunday evening at 8.", "0 20 * * 0", "every Sunday at 20:00"),
        ("twice a day at 8am and 8pm", "0 8,20 * * *", "every day at 08:00 and 20:00"),
        ("three times daily at 8, 14 and 20", "0 8,14,20 * * *", "every day at 08:00, 14:00 and 20:00"),
        ("weekend at noon", "0 12 * * 0,6", "every Saturday and Sunday at 12:00"),
        ("daily at 9am except sundays", "0 9 * * 1-6", "every Monday to Saturday at 09:00"),
        ("fri-mon ９：１５ｐｍ", "15 21 * * 0,1,5,6", "every Monday and Friday to Sunday at 21:15"),
        ("1st and 15th of the month at 9", "0 9 1,15 * *", "every month on the 1st and 15th at 09:00"),
        ("first and third monday 6pm", "0 18 * * 1#1,1#3", "every month on the first and third Monday at 18:00"),
        ("june 3rd at 9", "0 9 3 6 *", "every year on 3 June at 09:00"),
        ("second sunday of may at 9", "0 9 * 5 0#2", "every year on the second Sunday in May at 09:00"),
        ("weekday at 8, not on public holidays", "0 8 * * 1-5", "every weekday at 08:00, except on public holidays"),
        ("day at 9 except holidays", "except-holidays", "every day at 09:00, except on public holidays"),
        ("day at 8 and 20 for ten days", "2027-01-12T10:00:00+08:00", "every day at 08:00 and 20:00"),
        ("hour from 9 until 17", "0 9-17 * * *", "every hour from 09:00 to 17:00"),
        ("business day at 8", "0 8 * * *", "every working day at 08:00"),
        ("hour from 9am to 5pm", "0 9-17 * * *", "every hour from 09:00 to 17:00"),
        ("15 minutes on the clock", "*/15 * * * *", "every 15 minutes on the clock"),
        ("other tuesday 7pm", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=19;BYMINUTE=0", "every other Tuesday at 19:00"),
        ("3 days at 9:00", "FREQ=DAILY;INTERVAL=3;BYHOUR=9;BYMINUTE=0", "every 3 days at 09:00"),
        ("third day at 9:00", "FREQ=DAILY;INTERVAL=3;BYHOUR=9;BYMINUTE=0", "every 3 days at 09:00"),
        ("day at 8:00, 12:30 and 7pm", "FREQ=DAILY", "every day at 08:00, 12:30 and 19:00"),
        ("hour", "1h", "every hour"),
        ("every two hours", "2h", "every 2 hours"),
        ("forty five minutes", "45m", "every 45 minutes"),
        ("hour and a half on weekdays", "1h30m", "every 90 minutes on weekdays"),
        ("twenty second", "20s", "every 20 seconds"),
        ("twenty-one days at nine", "FREQ=DAILY;INTERVAL=21;BYHOUR=9;BYMINUTE=0", "every 3 weeks on Sunday at 09:00"),
        ("day at half past 8", "30 8 * * *", "every day at 08:30"),
        ("evening at quarter to nine", "45 20 * * *", "every day at 20:45"),
        ("day at 8 and half past 9", "FREQ=DAILY", "every day at 08:00 and 09:30"),
        ("hour from ten to six pm", "0 10-18 * * *", "every hour from 10:00 to 18:00"),
        ("hour from nine until half past five pm", "0 9-17 * * *", "every hour from 09:00 to 17:00"),
        ("month on the twenty second at nine", "0 9 22 * *", "every month on the 22nd at 09:00"),
        ("march first monday at 9", "0 9 * 3 1#1", "every year on the first Monday in March at 09:00"),
        ("half hour", "30m", "every 30 minutes"),
        ("24h", "24h", "every 24 hours"),
        ("fortnight", "14d", "every other week"),
        ("P1D", "1d", "every day"),
        ("90 minutes from 9 to 17 on weekdays", "1h30m", "every 90 minutes from 09:00 to 17:00 on weekdays"),
        ("2 hours between 10pm and 6am", "2h", "every 2 hours from 22:00 to 06:00"),
        ("monday at 9 starting in February", "0 9 * * 1", "every Monday at 09:00, starting 1 February 2027"),
    ],
)
def test_phrase(typed, stored, printed):
    schedule = Schedule(every=typed)

    assert stored in schedule.stored.values()
    assert schedule.words == printed


@pytest.mark.parametrize("example", EXAMPLES)
def test_example_that_a_refusal_shows_is_taken(example):
    assert Schedule(every=example).slots(1)


def test_phrase_may_end_with_its_dates_and_zone():
    schedule = Schedule(every="other tuesday at 7pm starting 3 Feb until 1 March (Europe/Berlin)")

    assert schedule.times(5) == ["2027-02-10 02:00", "2027-02-24 02:00"]
    assert Schedule(every="day at 9, 3 times").stored["max_runs"] == 3
    assert Schedule(every="day at nine ten times").stored == {"cron": "0 9 * * *", "max_runs": 10}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("weekdya at 9", "`weekdya` is not understood.*every weekday at 8:30"),
        ("weekday at 9 unless it rains", "`unless` is not understood"),
        ("monday", "no time of day"),
        ("morning", "no time of day"),
        ("month at 9", "no day of the month"),
        ("week at 9", "no day of the week"),
        ("year on the 3rd at 9", "no month"),
        ("month on monday at 9", "Say which"),
        ("monday at 9 and friday at 17", "time is given twice"),
        ("15 march and 20 june at 9", "given twice"),
        ("day at 7 and 9pm", "ambiguous"),
        ("hour from 9 to 5", "ambiguous"),
        ("2 hours at 9", "both an interval and a time"),
        ("day from 9 to 17", "no time of day"),
        ("friday night at 1", "not in the night"),
        ("day at 25:00", "not a time of day"),
        ("friday at midnight", "start of the day or its end"),
        ("friday at 24:00", "start of the day or its end"),
        ("day at noon and 6", "ambiguous"),
        ("first monday and friday at 9", "only some of the weekdays"),
        ("2 weeks starting friday", "no time of day"),
        ("day at half eight", "`half` is not understood"),
        ("hour from nine to half past five", "ambiguous"),
        ("day at noon and quarter to one", "ambiguous"),
        ("other weekday at 9", "`other` is not understood"),
        ("year on 31 february at 9", "never comes"),
        ("three times a day at 8 and 20", "each time of day must be named"),
        ("once a day", "each time of day must be named"),
        ("weekday at 9 except on US public holidays", "the country goes in `holidays`"),
        ("0 days at 9", "no interval"),
        ("hour for days", "`days` is not a duration"),
        ("hour for 999999999 weeks", "past the limit"),
        ("6M", "minutes or months"),
        ("every 6M", "minutes or months"),
        ("soon", "not a duration"),
        ("day at 9 " * 200, "past the limit"),
    ],
)
def test_refusal_names_its_cause(typed, cause):
    with pytest.raises(FieldsError, match=cause):
        Schedule(every=typed)


def test_field_beside_a_phrase_may_not_contradict_it():
    with pytest.raises(FieldsError, match="workdays: `every` says otherwise"):
        Schedule(every="last workday 17:00", workdays="after")
    with pytest.raises(FieldsError, match="one trigger"):
        Schedule(every="day at 9", cron="0 8 * * *")


def some_of(values, most=3):
    return st.lists(st.sampled_from(values), min_size=1, max_size=most, unique=True).map(
        lambda chosen: ",".join(map(str, chosen))
    )


def part(name, values, most=3):
    return st.just("") | some_of(values, most).map(lambda chosen: f";{name}={chosen}")


def joined(*parts, by=""):
    return st.tuples(*parts).map(by.join)


DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
# No hour here is one in which the clocks change: there, cron tells `*/30` from `0,30`, and words do not.
CRONS = joined(
    st.sampled_from(["0", "30", "5,35", "*/15", "*/14", "*", "0-10", "7"]),
    st.sampled_from(["9", "8,20", "9-17", "7,12,18", "6-22/2", "23", "9-11,14"]),
    st.sampled_from(["*", "*", "*", "1", "1,15", "L", "LW", "1W", "15W", "*/10", "1-7", "31", "2,L"]),
    st.sampled_from(["*", "*", "3", "1,7", "6-8", "*/3"]),
    st.sampled_from(["*", "*", "1-5", "0", "6,0", "1,3,5", "4#2", "5L", "1#1,1#3,5#2", "0-6"]),
    by=" ",
) | st.sampled_from(["* * * * *", "*/5 * * * *", "0 * * * *", "30 * * * 1", "0 */2 * * *", "30 2 * * *", "30 1 1 * *"])
RULES = joined(
    st.sampled_from(["FREQ=DAILY", "FREQ=WEEKLY", "FREQ=MONTHLY", "FREQ=YEARLY"]),
    part("INTERVAL", [2, 3, 7, 14], 1),
    part("BYDAY", DAYS, 7) | part("BYDAY", ["1MO", "-1FR", "2TH", "-2SU", "WE"]),
    st.just("") | part("BYMONTHDAY", [1, 2, 3, 13, 31, -1, -3]) | part("BYYEARDAY", [1, 100, -1]),
    st.just("") | part("BYMONTH", range(1, 13), 4),
    part("BYHOUR", [0, 2, 8, 9, 20]),
    part("BYMINUTE", [0, 20, 45]),
    st.just("") | part("BYSETPOS", [1, 2, -1, -2]) | part("WKST", DAYS, 1),
    st.sampled_from(["", "", ";COUNT=20", ";UNTIL=20280315T120000Z", ";UNTIL=20271231"]),
)
STARTS = st.sampled_from(
    ["2017-03-06T09:30", "2026-12-30T19:00:20", "2027-01-04T08:00", "2027-02-03", "2027-06-30T23:00"]
)
SCHEDULES = (
    st.fixed_dictionaries({"cron": CRONS}, optional={"starts": STARTS})
    | st.fixed_dictionaries({"rrule": RULES, "starts": STARTS})
    | st.fixed_dictionaries({"rrule": RULES})
    | st.fixed_dictionaries(
        {"every": st.sampled_from(["90m", "7h", "24h", "100s", "1d", "3d", "2w"]), "starts": STARTS}
    )
    | st.fixed_dictionaries(
        {"every": st.sampled_from(["90m", "1h", "20m", "2h15m"]), "between": st.sampled_from(["9-17", "22:00-06:00"])},
        optional={"starts": STARTS, "days": st.sampled_from(["mon-fri", "sun", "tue,sat"])},
    )
)


@settings(max_examples=300)
@given(
    SCHEDULES,
    st.sampled_from([None, None, None, "only", "before", "after", "except-holidays"]),
    st.sampled_from(["Asia/Taipei", "America/New_York"]),
    st.sampled_from(["2027-01-02T10:00+08:00", "2027-03-10T21:07-05:00", "2027-11-03T00:00-04:00"]),
)
def test_printed_schedule_fires_at_the_same_times_when_it_is_typed_back(fields, workdays, zone, now):
    try:
        schedule = Schedule(now, zone, "CN", **fields, workdays=workdays)
    except FieldsError:
        reject()
    slots = schedule.slots(150)
    is_moved = workdays in ("before", "after")
    may_cross_a_date = is_moved and "rrule" in schedule.values and ("until" in schedule.words or workdays == "before")
    if len(slots) < 2 or may_cross_a_date:  # the words give the series' own dates, and not those of moved slots
        reject()

    assert Schedule(now, zone, "CN", every=schedule.words).slots(150) == slots, schedule.words
