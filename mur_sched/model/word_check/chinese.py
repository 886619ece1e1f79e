"""The Chinese table, for Mandarin and Cantonese in Traditional or Simplified characters."""

from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.model.word_check.chinese_words import CLASSES, CUES, NUMBERS, SPELLINGS
from mur_sched.model.word_check.language import Language, form, rule
from mur_sched.model.word_check.mentions import LAST, MONTH, WEEK, WEEKEND, WORKDAYS, Kind, Part

_BLOCKS = {
    "LENGTH": [
        form("count=NUMBER unit=UNIT"),
        form("!一个 count=NUMBER 个 unit=UNIT"),
        form("一个 !DAY_OF_WEEK|周末 unit=UNIT"),  # 一个周三的会议 is "a meeting on Wednesday"
        form("count=NUMBER 个 unit=COUNTED_UNIT"),
        form("count=NUMBER 个半|.5|.5个|点五|点五个 unit=UNIT|COUNTED_UNIT", halves=1),
        form("count=NUMBER 个? unit=UNIT 半", halves=1),
        form("count=NUMBER 个? unit=UNIT 零|又? extra_count=NUMBER 分|分钟"),
        form("count=NUMBER 天 零|又? extra_count=NUMBER 个? 小时", unit=DAY, extra_unit=HOUR),
        form("count=NUMBER 分 extra_count=NUMBER 秒", unit=MINUTE, extra_unit=1),
        form("count=NUMBER 分 >LATER", unit=MINUTE),
        form("count=NUMBER 个字", unit=5 * MINUTE),
        form("个半 unit=UNIT|COUNTED_UNIT", halves=1),
        form("半 个? unit=UNIT|COUNTED_UNIT", count=0, halves=1),
    ],
    "SOME_LENGTH": [
        form("NUMBER? 几|数 个? UNIT|COUNTED_UNIT"),
        form("NUMBER THROUGH|.|百|千? NUMBER 个? UNIT"),
        form("NUMBER 个? 多|百 个? UNIT|COUNTED_UNIT"),
    ],
    "TIME": [
        form("hour=PADDED : minute=TWO_DIGITS", is_24_hour=True),
        form("hour=HOUR : minute=TWO_DIGITS"),
        form("hour=HOUR 点|时 钟|整|正?"),
        form("hour=HOUR 点|时 过? minute=QUARTERS 钟?"),
        form("hour=HOUR 点 搭|踏? minute=FIVES 个字"),
        form("hour=HOUR 点 搭|踏 minute=FIVES"),
        form("hour=HOUR 点|时 过|零? minute=MINUTE 分"),
        form("hour=HOUR 点|时 !FIVES minute=MINUTE !MEASURE"),
        form("hour=HOUR 点|时 >十|二十|三十|四十|五十 minute=MINUTE !个|号|次|人"),
        form("hour=HOUR 点 差 minutes_to=MINUTE|QUARTERS 分|分钟?"),
        form("差 minutes_to=MINUTE|QUARTERS 分|分钟? hour=HOUR 点"),
    ],
    "TIME_BETWEEN": [form("PART? TIME 之间|中间")],
    "IN_YEAR": [form("year=NUMBER 年 的?"), form("years_ahead=WHICH_YEAR 的?")],
    "IN_MONTH": [form("IN_YEAR? month=MONTH_NUMBER 月 份? 的?"), form("months_ahead=WHICH 个? 月 的?")],
    "DAY_OF_WEEK": [form("WEEK weekday=WEEKDAY !次")],
    "MORE_DAYS": [form("、|,|/|和? weekday=LATER_WEEKDAY !MEASURE|分"), form("<六 、? weekday=WEEKDAY <日")],
    "DAYS_OF_WEEK": [
        form("DAY_OF_WEEK MORE_DAYS? MORE_DAYS? MORE_DAYS? MORE_DAYS?"),
        form("DAY_OF_WEEK THROUGH WEEK? last_weekday=WEEKDAY !点"),
        form("周末", weekdays=WEEKEND),
    ],
}

_CLOCKS = [
    rule(Kind.UNKNOWN_TIME, "PART? NUMBER 点 零|松 !NUMBER"),  # Cantonese for "a bit after"
    rule(Kind.OTHER, "<!今|明|每|听|后 早|晚 一点 !半|钟|NUMBER"),  # a little earlier, a little later
    rule(Kind.CLOCK, "part=PART|SHORT_PART 的? TIME"),
    rule(Kind.CLOCK, "part=PART|SHORT_PART hour=HOUR . minute=TWO_DIGITS"),
    rule(Kind.CLOCK, "TIME part=MERIDIEM"),
    rule(Kind.CLOCK, "hour=HOUR part=MERIDIEM"),
    # 一点 is also "a little", and 三点建议 are three suggestions.
    rule(
        Kind.CLOCK,
        "<!天|日|号|在|DAY_OF_WEEK|SHORT_PART|PART|THROUGH|START 一点 !半|钟|NUMBER",
        hour=1,
        is_doubtful=True,
    ),
    rule(Kind.OTHER, "NUMBER 点 建议|意见|要求|原因|内容|想法|注意|理由"),
    rule(Kind.CLOCK, "<有|这|以下|下面 hour=HOUR 点 !的|嘅|半|钟|NUMBER", is_doubtful=True),
    rule(Kind.OTHER, "第 NUMBER 点"),
    rule(Kind.CLOCK, "TIME"),
    rule(Kind.UNKNOWN_TIME, "PART? NUMBER NUMBER 点"),
    rule(Kind.UNKNOWN_TIME, "PART? NUMBER 点 FIVES !MEASURE|分|刻"),
    rule(Kind.UNKNOWN_TIME, "PART? NUMBER 点 多|几|出头"),
    rule(Kind.PART, "part=PART"),
    rule(Kind.PART, "每 part=SHORT_PART|PART", repeats=True),
    rule(Kind.PART, "晚晚", part=Part.NIGHT, repeats=True),
    rule(Kind.PART, "朝朝", part=Part.MORNING, repeats=True),
    rule(Kind.PART, "<DAY_OF_WEEK|WHICH_DAY|号 part=SHORT_PART !餐|饭|点|会"),
    rule(Kind.PART, "part=PART 要? 吃|喝|用|穿|带 的 !时候", is_doubtful=True),  # 晚上吃的菜 is food for the evening
    rule(Kind.OTHER, "下午茶"),
]

_DAYS = [
    rule(Kind.FILLER, "<WEEK|IN_MONTH|IN_YEAR|LATER 的|嘅? 今天|今日"),  # 下周的今天 is a week from today
    rule(Kind.DAY, "days_ahead=WHICH_DAY"),
    rule(Kind.DAY, "今 part=SHORT_PART 上?", days_ahead=0),
    rule(Kind.DAY, "明|听 part=SHORT_PART 上|早?", days_ahead=1),
    rule(Kind.DAY, "后晚", days_ahead=2, part=Part.NIGHT),
    rule(Kind.DAY, "DAYS_OF_WEEK"),
    rule(Kind.DAY, "weeks_ahead=WHICH 个? DAYS_OF_WEEK"),
    rule(Kind.DAY, "weeks_ahead=WHICH 个? WEEK 的? DAYS_OF_WEEK"),
    rule(Kind.DAY, "EVERY DAYS_OF_WEEK", repeats=True),
    rule(Kind.DAY, "一三五|一、三、五", weekdays=(0, 2, 4)),
    rule(Kind.DAY, "二四六|二、四、六", weekdays=(1, 3, 5)),
    rule(Kind.DAY, "EVERY? WORKDAY", weekdays=WORKDAYS, repeats=True),
    rule(Kind.DAY, "双休日", weekdays=WEEKEND),
    rule(Kind.DAY, "IN_MONTH? nth=NTH 个 DAY_OF_WEEK"),
    rule(Kind.DAY, "IN_MONTH day=DAY 号|日"),
    rule(Kind.DAY, "IN_MONTH day=DAY !点|时|:|个|次"),
    rule(Kind.DAY, "day=DAY 号|日 !线|楼|房|门|床|位|出口|公路|电池|会议室|馆|厅|内|之内|以内|LATER"),
    rule(Kind.DAY, "IN_MONTH? 最后一天|最后一日", day=LAST),
    rule(Kind.DAY, "IN_MONTH? 第一天", day=1, is_doubtful=True),
    rule(Kind.DAY, "year=YEAR -|/|. month=MONTH_NUMBER -|/|. day=DAY"),
    rule(Kind.DAY, "month=DAY / day=DAY 号|日?", may_be_swapped=True),
    rule(Kind.DAY, "day=DAY >、|和|,|THROUGH", is_doubtful=True),
    rule(Kind.SPAN, "weeks_ahead=WHICH 个? WEEK"),
    rule(Kind.SPAN, "IN_MONTH <的 !NTH|WEEK|周末|EVERY|WHICH_DAY", is_doubtful=True),
    rule(Kind.SPAN, "IN_MONTH"),
    rule(Kind.SPAN, "year=YEAR 年"),
    rule(Kind.SPAN, "years_ahead=WHICH_YEAR"),
    rule(Kind.DAY, "IN_MONTH 底|尾|末", day=LAST, is_roughly=True),
    rule(Kind.DAY, "月底|月尾|月末", day=LAST, is_roughly=True),
    rule(Kind.DAY, "<月 底|尾|末", day=LAST, is_roughly=True),
    rule(Kind.OTHER, "<!早|晚|马 上 个? DAYS_OF_WEEK|WEEK|月"),
    rule(Kind.UNKNOWN_DAY, "NTH|NUMBER|下|下一 个? WORKDAY"),
    rule(Kind.UNKNOWN_DAY, "IN_MONTH? DAY 号|日 那|嗰|的 个|一? WEEK|周末 !WEEKDAY"),
    rule(Kind.UNKNOWN_DAY, "DAY_OF_WEEK THROUGH|和|跟|与 WEEK? WEEKDAY 之间"),
    rule(Kind.UNKNOWN_DAY, "逢 NUMBER !UNIT|号|日|点|月|个"),
    rule(Kind.OTHER, "路|街|巷|弄|大道|段|栋 NUMBER 号"),
    rule(Kind.UNKNOWN_DAY, "倒数? NTH 个? WEEK|周末|天"),
]

_LENGTHS = [
    rule(Kind.DURATION, "过两天|过两日"),  # "in a few days"
    rule(Kind.DELAY, "过|再过? LENGTH 左右? LATER"),
    rule(Kind.DELAY, "过|再过|再|等|倒数|倒计时|计时|定时 LENGTH"),
    rule(Kind.DELAY, "LENGTH 的? >计时|倒计时|闹钟"),
    rule(Kind.LEAD, "提前|提早|前|早 LENGTH"),
    rule(Kind.LEAD, "LENGTH 前|之前|以前"),
    rule(Kind.LEAD, "前一晚|前晚|前一夜|头天", unit=DAY),
    rule(Kind.LAG, "LATER 的? LENGTH"),
    rule(Kind.DURATION, "LENGTH|SOME_LENGTH"),
    rule(Kind.DURATION, "SOME_LENGTH LATER"),
    rule(Kind.DURATION, "连续|接下来|未来|整天|全天|整周|期间"),
]

_PERIODS = [
    rule(Kind.PERIOD, "每 LENGTH"),
    rule(Kind.PERIOD, "EVERY unit=UNIT|COUNTED_UNIT"),
    rule(Kind.PERIOD, "EVERY|一|一个 unit=UNIT|COUNTED_UNIT times=NUMBER 次|遍|回"),
    rule(Kind.PERIOD, "每隔|每过|每间隔 LENGTH", may_count_gaps=True),
    rule(Kind.PERIOD, "隔 LENGTH", may_count_gaps=True, is_doubtful=True),
    rule(Kind.PERIOD, "LENGTH 一次"),
    rule(Kind.PERIOD, "每? 隔|双 个? >DAY_OF_WEEK", count=2, unit=WEEK),
    rule(Kind.PERIOD, "每? 隔|双 个? WEEK", count=2, unit=WEEK),
    rule(Kind.PERIOD, "每隔天|每隔日", count=2, unit=DAY),
    rule(Kind.PERIOD, "天天|日日", unit=DAY),
    rule(Kind.PERIOD, "EVERY 整点", unit=HOUR),
    rule(Kind.PERIOD, "EVERY 季|季度", count=3, unit=MONTH),
    rule(Kind.PERIOD, "每|每隔 SOME_LENGTH"),
    rule(Kind.PERIOD, "每|逢|定期|重复|循环|反复|经常|固定|例行|整点|隔日|平时|今后|以后都|再", is_doubtful=True),
    rule(Kind.PERIOD, "!一 times=NUMBER 次|遍", is_doubtful=True),
    rule(Kind.PERIOD, "单 WEEK? >DAY_OF_WEEK", count=2, unit=WEEK, is_doubtful=True),  # it also ends 订单 and 账单
    rule(Kind.PERIOD, "<DAY_OF_WEEK|PART|TIME 都", is_doubtful=True),
]

_ZONES = [
    rule(Kind.ZONE, "zones=PLACE|ABBREVIATION 的|当地? 时间"),
    rule(Kind.ZONE, "zones=ABBREVIATION"),
    rule(Kind.ZONE, "zones=PLACE", is_doubtful=True),
    rule(Kind.ZONE, "utc|gmt + hour=HOUR", offset_sign=1),
    rule(Kind.ZONE, "utc|gmt - hour=HOUR", offset_sign=-1),
    # Any other "...时间" just before a time may name a zone that is not listed.
    rule(Kind.ZONE, "时间 的? >PART|TIME|WHICH_DAY|DAY_OF_WEEK|EVERY|WHICH|明|IN_MONTH"),
    rule(Kind.ZONE, "时区|当地时间|那边"),
]

_CUES_AND_LEFTOVERS = [
    rule(Kind.TO, "<TIME 和|跟|与|同 >TIME_BETWEEN"),
    rule(Kind.TO, "<TIME|NUMBER THROUGH >TIME|PART"),
    rule(Kind.CLOCK, "hour=HOUR !MEASURE", is_doubtful=True),
]

CHINESE = Language(
    letters=("\u3400", "\u9fff"),
    joiner="",
    spellings=SPELLINGS,
    numbers=NUMBERS,
    classes=CLASSES,
    blocks=_BLOCKS,
    rules=[*_CLOCKS, *_DAYS, *_PERIODS, *_LENGTHS, *_ZONES, *_CUES_AND_LEFTOVERS],
    cues=CUES,
    destinations="[改移挪延推換换調调前後后遲迟][到至成為为在]",
    is_time_after_request=False,
)
