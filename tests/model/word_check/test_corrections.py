"""A correction is offered only where the words have one reading, and it fits them."""

from datetime import datetime, time

import pytest

from mur_sched.model.word_check import Once, OtherTimeOfDay, Repeat
from tests.model.word_check.schedules import check


def once(text):
    return Once(datetime.fromisoformat(text))


@pytest.mark.parametrize(
    ("words", "wrong", "correction", "corrected"),
    [
        ("remind me at 10pm", "01-11 10:00", once("2027-01-11T22:00+01:00"), "01-11 22:00"),
        ("remind me tomorrow", "01-13 11:00", once("2027-01-12T11:00+01:00"), "01-12 11:00"),
        ("remind me in 2 hours", "every 2h", once("2027-01-11T10:20+01:00"), "in 2h"),
        ("今晚兩點叫我", "01-11 14:00", once("2027-01-12T02:00+01:00"), "01-12 02:00"),
        ("wake me on weekdays at 6am", "0 18 * * 1-5", OtherTimeOfDay(time(6)), "0 6 * * 1-5"),
        ("remind me every Monday", "01-11 09:00", Repeat("monday at 09:00"), "0 9 * * 1"),
        ("daily at 8am and 8pm", "01-11 20:00", Repeat("day at 08:00 and 20:00"), "0 8,20 * * *"),
        ("每月一号提醒我", "0 9 2 * *", Repeat("month on the 1st at 09:00"), "0 9 1 * *"),
        ("every year on March 15", "03-15 09:00", Repeat("year on 15 march at 09:00"), "0 9 15 3 *"),
        ("every other Tuesday at 7pm", "0 19 * * 2", Repeat("other tuesday at 19:00"), None),
        ("check every 24 hours", "every 24m", Repeat("24 hours"), "every 24h"),
        ("每兩小時提醒我", "in 2h", Repeat("2 hours"), "every 2h"),
    ],
)
def test_clear_words_give_a_correction(words, wrong, correction, corrected):
    assert check(words, wrong).correction == correction
    assert corrected is None or check(words, corrected).mismatches == []


@pytest.mark.parametrize(
    ("words", "wrong"),
    [
        ("remind me tomorrow at 7", "01-12 10:00"),
        ("remind me next Friday at 9am", "01-14 09:00"),
        ("remind me today at 7am", "01-11 19:00"),
        ("remind me on 28 March at 2:30am", "03-28 14:30"),
        ("every day until Friday at 9am", "01-11 09:00"),
        ("明天下午提醒我", "01-12 08:00"),
        ("biweekly on mondays at 9am", "0 9 * * 2"),
        ("ping me every 30 minutes while I drive", "every 30h"),
        ("每月2、12、22号提醒我", "0 9 * * 5"),
        ("remind me hourly to stand when in the office on weekdays", "0 9 * * 1-5"),
        ("每半年提醒我", "0 9 1 * *"),
    ],
)
def test_no_correction_where_the_time_is_in_doubt_or_cannot_come(words, wrong):
    result = check(words, wrong)
    assert result.mismatches
    assert result.correction is None
