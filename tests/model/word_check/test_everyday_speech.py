"""Ways of speaking that look like a plain time and are not one, each with a schedule that is still caught."""

import pytest

from tests.model.word_check.schedules import NOW, check, check_firings


@pytest.mark.parametrize(
    ("words", "right", "wrong"),
    [
        ("between 2 and 3 tomorrow remind me to ring the garage", "01-12 14:30", "01-12 17:00"),
        ("明天兩點和三點之間提醒我寄信", "01-12 14:30", "01-12 17:00"),
        ("the wash starts at 10am and runs 50 minutes", "01-11 10:50", "01-11 22:00"),
        ("十點開始烤，要烤五十分鐘", "01-11 10:50", "01-11 16:00"),
        ("12am friday the sale begins", "01-14 23:50", "01-13 23:50"),
        ("周五零点放票", "01-14 23:50", "01-13 23:50"),
        ("recycling is collected friday", "0 20 * * 4", "0 20 * * 1"),
        ("every second monday at 9am", "0 9 * * 1#2", "0 21 * * 1#2"),
        ("remind me a week tomorrow", "01-19 09:00", "01-20 09:00"),
        ("下個月的今天提醒我對帳", "02-11 09:00", "03-11 09:00"),
        ("每半年提醒我验车", "0 9 11 1,7 *", "0 9 11 * *"),
        ("每半個月提醒我換床單", "0 9 1,16 * *", "0 9 1 * *"),
        ("明天早一點叫我", "01-12 06:00", "01-13 06:00"),
        ("remind me on wensday", "01-13 09:00", "01-14 09:00"),
        ("remind me to take 3 pills at 9 tonight", "01-11 21:00", "01-11 15:00"),
        ("next year on may 2nd remind me", "2028-05-02 09:00", "05-02 09:00"),
        ("工作时间每两小时提醒我喝水", "0 9-17/2 * * 1-5", "every 2m"),
        ("remind me monday mornings to weigh in", "0 7 * * 1", "0 7 * * *"),
        ("the list goes up at 3pm, remind me to look", "01-11 15:05", "01-11 16:00"),
        ("my visa runs out on may 20", "05-01 09:00", "05-22 09:00"),
        ("豆子要泡一晚上 八点叫我", "01-12 08:00", "01-12 10:00"),
        ("明天同一时间提醒我", "01-12 08:20", "01-13 08:20"),
        ("remind me to take the forms in on thursday", "01-13 20:00", "01-13 09:00"),
        ("提醒我周四带球鞋", "01-13 20:00", "01-13 09:00"),
        ("remind me to email the hall about friday", "01-12 09:00", "01-16 09:00"),
        ("remind me to sort out my thursday lesson", "01-12 09:00", "01-15 09:00"),
        ("the van needs to be returned on the 20th", "01-19 09:00", "01-21 09:00"),
        ("水費20號要繳", "01-18 09:00", "01-21 09:00"),
        ("remind me to iron a shirt for friday", "01-13 19:00", "01-16 19:00"),
        ("set an alarm for friday", "01-15 07:00", "01-14 07:00"),
        ("we land at 4pm, remind me to ring the hotel", "01-11 16:20", "01-11 19:00"),
        ("下午五點到站，提醒我買菜", "01-11 17:15", "01-11 20:00"),
        ("remind me at 9 or a bit later", "01-11 09:20", "01-11 11:00"),
        ("每年四月和十月提醒我换轮胎", "0 9 1 4,10 *", "04-01 09:00"),
        ("每月十到十二号提醒我盘点", "0 9 10-12 * *", "0 9 10 1 *"),
        ("每週提醒我兩次練字", "0 9 * * 2,5", "0 9 1 * *"),
        ("wake me every day until tomorrow at 7am", "01-12 07:00", "01-12 19:00"),
        ("星期二都提醒我帶課本", "0 7 * * 2", "01-13 07:00"),
        ("remind me in a week and 2 days", "01-20 09:00", "01-18 09:00"),
        ("remind me in 2 weeks and a day", "01-26 09:00", "01-25 09:00"),
        ("remind me in a year and 6 months", "2028-07-11 09:00", "2028-01-11 09:00"),
        ("remind me in a month and two weeks", "02-25 09:00", "02-11 09:00"),
        ("remind me in an hour and a quarter", "in 75m", "in 1h"),
        ("remind me in 2 hours 30 to baste it", "in 150m", "in 2h"),
        ("remind me at quarter to twelve am", "01-11 11:45", "01-11 12:15"),
        ("remind me at ten to 12 pm", "01-11 23:50", "01-11 22:50"),
        ("remind me between monday and wednesday at 9am", "01-12 09:00", "01-12 21:00"),
        ("remind me at 9am between the 18th and the 22nd", "01-20 09:00", "01-20 21:00"),
        ("remind me at 9am between march 3 and march 9", "03-05 09:00", "03-05 21:00"),
        ("周二到周四之间早上九点提醒我", "01-13 09:00", "01-13 21:00"),
        ("remind me every M-F at 7am", "0 7 * * 1-5", "0 19 * * 1-5"),
        ("every M/W/F at 7am", "0 7 * * 1,3,5", "0 19 * * 1,3,5"),
        ("remind me to buy a night light tomorrow", "01-12 10:00", "01-13 10:00"),
        ("remind me to print the morning agenda on friday", "01-15 15:00", "01-16 15:00"),
        ("in the evening water the ferns", "01-11 19:00", "01-11 09:00"),
        ("set a morning alarm", "01-12 07:00", "01-11 19:00"),
        ("提醒我明天买晚上吃的菜", "01-12 10:00", "01-13 10:00"),
        ("remind me to watch Saturday Night Live on Sunday", "01-17 10:00", "01-18 10:00"),
        ("remind me to write up the tuesday morning run on thursday", "01-14 19:00", "01-15 19:00"),
        ("remind me two fridays from now at 9am", "01-22 09:00", "01-22 21:00"),
        ("book 3 nights in a hostel tomorrow", "01-12 09:00", "01-14 09:00"),
        ("remind me at 9 mondays", "0 9 * * 1", "01-18 09:00"),
        ("every third friday at 9am", "0 9 * * 5#3", "0 9 * * 4#3"),
        ("every third friday of each month", "0 9 * * 5#3", "0 9 * * 5#2"),
        ("wake me 6 mondays and fridays", "0 6 * * 1,5", "0 6 * * 2,5"),
        ("remind me at 8 and 9 mondays", "0 8,9 * * 1", "0 8,9 * * 2"),
        ("remind me in two fridays at 9am", "01-22 09:00", "01-22 21:00"),
        ("every fourth thursday in november", "0 9 * 11 4#4", "0 9 * * 4#4"),
        ("every hour and a quarter", "every 75m", "every 1h"),
        ("at 9am, between tomorrow and friday afternoon", "01-13 09:00", "01-13 21:00"),
    ],
)
def test_right_schedule_passes_and_wrong_one_does_not(words, right, wrong):
    assert check(words, right).mismatches == []
    assert check(words, wrong).mismatches


@pytest.mark.parametrize(
    ("words", "fires"),
    [
        ("remind me to wash the kit for sundays match", "01-16 10:00"),
        ("remind me on black friday", "11-26 09:00"),
        ("晚一點提醒我回電", "01-11 11:00"),
        ("提醒我这两点别忘了说", "01-11 09:00"),
        ("我每週二打球，這週改週四七點提醒我", "01-14 19:00"),
        ("we swim on fridays, remind me this time", "01-15 09:00"),
        ("she has dance every monday, remind me to pay at the end of the month", "01-29 09:00"),
        ("i parked at 8 remind me to feed the meter", "01-11 09:45"),
        ("我七点吃了药，四小时后提醒我", "01-11 11:00"),
        ("remind me that we met on thursday", "01-12 09:00"),
        ("remind me to file the photos from this morning", "01-11 15:00"),
        ("remind me to tell Jo the clinic is every tuesday", "01-11 15:00"),
        ("remind me to answer thursday's letter", "01-11 15:00"),
        ("提醒我回复周四那封信", "01-11 15:00"),
        ("提醒我把後天要穿的西裝送洗", "01-11 15:00"),
        ("提醒我整理十二月的發票", "01-11 15:00"),
        ("提醒我去民生路25号取件", "01-11 15:00"),
        ("ping me in an hour or two", "in 2h"),
        ("check every week or two", "every 14d"),
        ("过两天提醒我问问", "01-14 09:00"),
        ("九點出頭叫我", "01-11 09:10"),
        ("九點零叫我", "01-11 09:10"),
        ("remind me the week of march 8", "03-10 09:00"),
        ("23号那个周末提醒我", "01-24 09:00"),
        ("remind me every month from the 3rd to the 6th", "0 9 3-6 * *"),
        ("非工作日九点叫我", "0 9 * * 0,6"),
        ("remind me between tomorrow and friday afternoon", "01-13 09:00"),
        ("remind me to book the hotel for 3 nights", "01-11 12:00"),
        ("單週週五提醒我", "every 14d"),
    ],
)
def test_says_nothing_of_a_sensible_schedule(words, fires):
    assert check(words, fires).mismatches == []


def test_every_third_friday_may_count_weeks():
    friday = NOW.replace(day=15)
    assert check("every third friday", "every 21d", now=friday).mismatches == []


@pytest.mark.parametrize("fires", ["01-12 03:00", "01-12 15:00"])
def test_unmarked_early_hour_may_be_in_either_half_of_the_day(fires):
    assert check("remind me tomorrow at three", fires).mismatches == []


def test_short_series_on_the_named_days_passes():
    assert check_firings("remind me tomorrow and friday at 9", "01-12 09:00", "01-15 09:00").mismatches == []


def test_two_firings_are_listed_and_given_no_rhythm():
    assert check_firings("remind me on friday", "01-15 15:00", "01-16 03:00").mismatches == [
        'You said "on friday", but this fires twice, on Fri 15 Jan at 15:00 and Sat 16 Jan at 03:00.'
    ]


@pytest.mark.parametrize(
    ("words", "fires", "said", "instead"),
    [
        ("stretch every 20 minutes", "0 9-17/2 * * 1-5", "every 20 minutes", "every 2 hours"),
        ("stretch every 20 minutes", "0 9,18 * * *", "every 20 minutes", "twice a day"),
        ("every other Friday", "0 9 * * 5", "every other Friday", "every Friday"),
    ],
)
def test_sentence_gives_the_rhythm_that_disagrees(words, fires, said, instead):
    assert check(words, fires).mismatches == [f'You said "{said}", but this fires {instead}.']


def test_part_label_does_not_excuse_the_only_time_of_a_single_request():
    assert check("remind me tomorrow at 5pm about tea", "01-12 05:00", is_part=True).mismatches


def test_this_month_said_on_its_last_day_may_be_the_next():
    assert check("remind me this month", "02-03 09:00", now=NOW.replace(day=31)).mismatches == []
    assert check("remind me this month", "02-03 09:00").mismatches
