"""Times and durations as people type them."""

import pytest

from mur_sched.model.instants import parse_instant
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
        ("10m", "not a"),
        ("2h", "not a"),
        ("in 2 hours", "not a"),
        ("2026-09-02", "no time of day"),
        ("2026-09-02 10:00 CST", "not a time"),
        ("2026-02-30T10:00", "not a time"),
        ("2026-13-01T10:00", "not a time"),
        ("Mon 2026-09-02 10:00", "is a Wednesday"),
    ],
)
def test_time_that_could_be_misread_is_refused(typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse_instant(typed, "Asia/Taipei", now=NOW)


def test_time_in_a_file_must_not_depend_on_when_it_is_read():
    with pytest.raises(ValueError, match="whole date"):
        parse_instant("10:00", "UTC")


@pytest.mark.parametrize(
    ("typed", "seconds"), [("90", 90), ("1h30m", 5400), ("1h 30m", 5400), ("1.5H", 5400), ("2 days", 172800)]
)
def test_typed_duration(typed, seconds):
    assert parse_duration(typed) == seconds


@pytest.mark.parametrize("typed", ["", "-5m", "1h30", "5 months", "0.5s", "1,5h", "9" * 30])
def test_unclear_duration_is_refused(typed):
    with pytest.raises(ValueError, match=r"\w"):
        parse_duration(typed)


def test_zone_in_any_case_and_a_hint_for_a_city():
    assert parse_zone("america/new york") == "America/New_York"
    with pytest.raises(ValueError, match="Asia/Taipei"):
        parse_zone("Taipei")


def test_hidden_characters_are_spelled_out_and_emoji_are_not():
    whole = "記得吃藥 👨‍👩‍👧 ❤️‍🔥 1️⃣ 🏴󠁧󠁢󠁳󠁣󠁴󠁿"

    assert escape_hidden(whole) == whole
    assert escape_hidden("a\x1b[2Jb\u202ec\u200dd\U000e0041") == "a<U+001B>[2Jb<U+202E>c<U+200D>d<U+E0041>"
