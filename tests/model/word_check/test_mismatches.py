"""A schedule that the words contradict gets one sentence for each cause, and a sensible one gets none."""

from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from mur_sched.model.word_check import MAX_CHARACTERS, check_words
from tests.model.word_check.schedules import NOW, check, schedule


@pytest.mark.parametrize(
    ("words", "right", "wrong"),
    [
        ("wake me at quarter to seven tomorrow morning", "01-12 06:45", "01-12 07:15"),
        ("alarm at ten forty p. m.", "01-11 22:40", "01-11 10:40"),
        ("remind me at 1830 to ring Dan", "01-11 18:30", "01-12 06:30"),
        ("remind me the day after tomorrow at noon", "01-13 12:00", "01-12 12:00"),
        ("remind me on the twenty second of april", "04-22 09:00", "2028-04-22 09:00"),
        ("remind me on Friday night at 1", "01-16 01:00", "01-15 13:00"),
        ("remind me in half an hour", "in 30m", "every 30m"),
        ("ping me every other hour", "every 2h", "every 1h"),
        ("on weekends wake me at nine", "0 9 * * 0,6", "0 9 * * *"),
        ("remind me twice a day to stretch", "0 9,18 * * *", "0 9 * * *"),
        ("remind me at 8am and 8pm daily", "0 8,20 * * *", "0 8 * * *"),
        ("every day except Sunday at 7am", "0 7 * * 1-6", "0 7 * * *"),
        ("starting Friday remind me every day at 7am", "0 7 * * *", "0 19 * * *"),
        ("warn me 20 minutes before my 4pm call", "01-11 15:40", "01-11 16:00"),
        ("remind me two days before my flight on march twentieth", "03-18 09:00", "03-21 09:00"),
        ("I have a haircut on Friday at ten am", "01-15 09:00", "01-15 22:00"),
        ("not at 5, at 6pm", "01-11 18:00", "01-11 19:00"),
        ("remind me at 6pm Tokyo time", "01-11 10:00", "01-11 18:00"),
        ("明天早上七點一刻叫我起床", "01-12 07:15", "01-12 19:15"),
        ("大后天晚上八点提醒我缴费", "01-14 20:00", "01-13 20:00"),
        ("下下週一上午十點提醒我", "01-25 10:00", "01-18 10:00"),
        ("個半鐘之後提我收衫", "in 90m", "in 30m"),
        ("每逢星期六朝早九點提我游水", "0 9 * * 6", "01-16 09:00"),
        ("１５：３０提醒我開會", "01-11 15:30", "01-12 03:30"),
        ("差十分五點提醒我", "01-11 16:50", "01-11 17:10"),
        ("月底提醒我報帳", "01-29 09:00", "02-01 09:00"),
        ("设一个周一到周六七点的闹钟", "0 7 * * 1-6", "0 7 * * 1-5"),
        ("明天3pm提醒我review PR", "01-12 15:00", "01-12 03:00"),
        ("明天三点开会，提前半小时提醒我", "01-12 14:30", "01-12 16:00"),
    ],
)
def test_right_schedule_passes_and_wrong_one_does_not(words, right, wrong):
    assert check(words, right).mismatches == []
    assert len(check(words, wrong).mismatches) == 1


@pytest.mark.parametrize(
    ("words", "fires"),
    [
        ("at 9, book the 7pm table", "01-11 09:00"),
        ("remind me tomorrow to book the 7am shuttle", "01-12 10:00"),
        ("remind me tomorrow that the shop opens at 8am on sundays", "01-12 09:00"),
        ("remind me at 6pm to pack for tomorrow's trip", "01-11 18:00"),
        ("my flight is on Thursday at 6am, remind me", "01-13 20:00"),
        ("remind me at 5pm, actually make it 6", "01-11 18:00"),
        ("every day until Friday at 8am", "0 8 * * *"),
        ("every 90 minutes from 9 to 5", "every 90m"),
        ("tell me when CI is green", "every 5m"),
        ("watch the deploy today and tell me if it fails", "every 10m"),
        ("I may need a second reminder, I sat on it all through the march", "01-12 09:00"),
        ("remind me at 3pm Lagos time", "01-11 09:00"),
        ("remind me the Friday before Easter", "03-26 09:00"),
        ("remind me a week from Tuesday", "01-19 09:00"),
        ("remind me at 5pm to send the weekly report", "01-11 17:00"),
        ("don't wake me on Sundays, otherwise every day at 7", "0 7 * * 1-6"),
        ("remind me every day at 8pm to study for Friday's exam", "0 20 * * *"),
        ("Ann's birthday is on 4 May", "0 9 4 5 *"),
        ("晚上九点提醒我订明早七点的车", "01-11 21:00"),
        ("農曆八月十五提醒我買月餅", "09-15 09:00"),
        ("下午四点提醒我多喝一点水", "01-11 16:00"),
        ("明天提醒我坐2号线", "01-12 09:00"),
        ("每天八點提醒我，週末除外", "0 8 * * 1-5"),
        ("周五之前提醒我交周报", "01-14 10:00"),
        ("明天提醒我取消每月的会员", "01-12 09:00"),
        ("吃完飯半小時後提醒我吃藥", "01-11 19:30"),
        ("明天 remind me at 3pm", "01-12 15:00"),
        ("", "01-12 09:00"),
    ],
)
def test_says_nothing_of_a_sensible_schedule(words, fires):
    assert check(words, fires).mismatches == []


@pytest.mark.parametrize(
    ("words", "fires", "said", "instead"),
    [
        ("Remind me at 10PM", "01-11 10:00", "10PM", "at 10:00 in the morning"),
        ("every Monday, bins", "01-11 09:00", "every Monday", "only once, on Mon 11 Jan"),
        ("remind me tomorrow", "01-13 09:00", "tomorrow", "on Wed 13 Jan"),
        ("remind me on 3 March", "2028-03-03 09:00", "3 March", "on Fri 3 Mar 2028"),
        ("remind me today at 6pm", "01-12 06:00", "today at 6pm", "on Tue 12 Jan at 06:00 in the morning"),
        ("remind me tomorrow at 9", "0 9 * * *", "tomorrow", "every day, not just once"),
        ("remind me in 2 hours", "in 2m", "in 2 hours", "in 2 minutes, at 08:22"),
        ("check every 5 minutes", "every 5h", "every 5 minutes", "every 5 hours"),
        ("wake me on Fridays", "0 9 * * 4", "Fridays", "every Thursday, first on Thu 14 Jan"),
        ("ping me at 9am UTC", "01-11 09:00", "9am", "at 08:00 in the morning (UTC)"),
        ("今晚八點提醒我", "01-11 09:00", "今晚八點", "at 09:00 in the morning"),
    ],
)
def test_sentence_quotes_the_words_as_typed(words, fires, said, instead):
    assert check(words, fires).mismatches == [f'You said "{said}", but this fires {instead}.']


def test_tomorrow_said_after_midnight_is_either_day():
    now = NOW.replace(hour=0, minute=40)
    for fires in ["01-11 09:00", "01-12 09:00"]:
        assert check("wake me tomorrow at 9", fires, now=now).mismatches == []


def test_entry_left_in_utc_is_compared_in_the_owners_zone():
    assert check("wake me every day at 7am", "0 7 * * *", zone=ZoneInfo("UTC")).mismatches


def test_one_part_need_only_fit_one_of_the_things_asked_for():
    words = "remind me at 9am to pay and at 6pm to cook"
    assert check(words, "01-11 18:00", is_part=True).mismatches == []
    assert check(words, "01-12 06:00", is_part=True).mismatches
    assert check("remind me at 9am, and watch the build", "every 5m", is_part=True).mismatches == []


def test_very_long_words_are_not_checked():
    assert check("remind me at 10pm".ljust(MAX_CHARACTERS + 1, "."), "01-11 10:00").mismatches == []


PIECES = """
    remind_me at every other in on the of to from until except not before after and , . : / - 0 1 7 12 24 30 31 2028
    999999 am pm noon night tomorrow next last monday february hours days weeks months years twice utc + tokyo_time
    提醒我 每 隔 下 周 一 两 十 半 点 号 月 年 底 天 小时 后 前 晚上 明天 到 除了 第五 个 次 İ ² ٣ \ud800"""
WORDS = st.text() | st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join)
SCHEDULES = [schedule(text) for text in ["01-12 01:00", "in 5s", "every 7m", "0 9 * * 1", "0 9,20 31 * *"]]


@seed(1)
@settings(max_examples=300, deadline=None)
@given(WORDS, st.sampled_from(SCHEDULES))
def test_any_text_gets_an_answer(words, fires):
    result = check_words(words.replace("_", " "), fires, NOW)
    assert result.mismatches or result.correction is None
