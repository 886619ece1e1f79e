"""Chinese vocabulary, with Cantonese, in Simplified characters. The patterns that use it are in `chinese`."""

from mur_sched.model.times import DAY, HOUR, MINUTE
from mur_sched.model.word_check.english_words import ZONE_ABBREVIATIONS
from mur_sched.model.word_check.language import words
from mur_sched.model.word_check.mentions import LAST, MONTH, WEEK, YEAR, Kind, Part

# Each pair is a character as it may be typed, and as the table has it.
_PAIRS = """
    點点 時时 鐘钟 鍾钟 兩两 後后 聽听 週周 禮礼 號号 個个 這这 過过 來来 間间 裡里 裏里
    晝昼 鬧闹 們们 請请 幫帮 記记 設设 訂订 預预 約约 會会 議议 課课 飛飞 機机 車车 試试 醫医 診诊
    開开 結结 從从 別别 對对 當当 農农 曆历 歷历 陰阴 舊旧 臘腊 節节 聖圣 誕诞 國国 慶庆 紀纪
    東东 紐纽 倫伦 磯矶 臺台 灣湾 韓韩 爾尔 區区 歐欧 蘭兰 於于 與与 幾几 雙双 單单
    復复 複复 續续 連连 內内 訴诉 說说 問问 確确 認认 準准 備备 離离 還还 應应 該该
    報报 總总 動动 見见 飯饭 電电 話话 響响 計计 為为 給给 錯错 監监 視视 舉举 長长 麼么
    頭头 陣阵 邊边 關关 發发 線线 遲迟 暫暂 嗎吗 煩烦 務务 條条 樓楼 塊块 歲岁 萬万
    盡尽 儘尽 環环 較较 數数 買买 費费 傳传 訊讯 喚唤 賽赛 場场 鐵铁 掛挂 隻只
    張张 筆笔 達达 學学 鬆松 棟栋 繳缴 〇零 ○零"""
SPELLINGS = {ord(pair[0]): ord(pair[1]) for pair in _PAIRS.split()}

_DIGITS = "零一二三四五六七八九"


def _spell(number: int) -> str:
    tens, ones = divmod(number, 10)
    if tens == 0:
        return _DIGITS[ones]
    return _DIGITS[tens].replace("一", "") + "十" + _DIGITS[ones].replace("零", "")


NUMBERS = {
    **{_spell(number): number for number in range(100)},
    **{f"零{_DIGITS[number]}": number for number in range(1, 10)},
    **{_spell(number).replace("二十", "廿"): number for number in range(20, 30)},
    **{"二零" + _DIGITS[year // 10] + _DIGITS[year % 10]: 2000 + year for year in range(20, 60)},
    "两": 2,
    "卅": 30,
    "卅一": 31,
    "一百": 100,
    "一百二十": 120,
    "一百八十": 180,
}

_PLACES = {
    "Asia/Shanghai": "北京 上海 中国 台北 台湾 香港 新加坡",
    "Asia/Tokyo": "东京 日本 首尔 韩国",
    "America/New_York": "纽约 美东 美国东部 东部 多伦多 波士顿",
    "America/Chicago": "芝加哥",
    "America/Los_Angeles": "洛杉矶 旧金山 加州 美西 美国西部 太平洋 西雅图",
    "Europe/London": "伦敦 英国",
    "Europe/Berlin": "柏林 德国 巴黎 法国 中欧",
    "Australia/Sydney": "悉尼 雪梨",
}
_WEEKDAYS = {name: day for day, name in enumerate("一二三四五六日")}

CLASSES: dict[str, dict[str, object]] = {
    "WEEK": words("周 星期 礼拜"),
    "WEEKDAY": {**_WEEKDAYS, "天": 6, **{str(day + 1): day for day in range(7)}},
    "LATER_WEEKDAY": {name: day for name, day in _WEEKDAYS.items() if name not in "一日"},
    "WHICH": {**words("这 本 今 呢", 0), "下": 1, "下一": 1, "下下": 2},
    "WHICH_YEAR": {"今年": 0, "明年": 1, "出年": 1, "下年": 1, "后年": 2},
    "WHICH_DAY": {
        **words("今天 今日 今儿", 0),
        **words("明天 明日 听日 明儿", 1),
        **words("后天 后日", 2),
        **words("大后天 大后日", 3),
    },
    "PART": {
        **words("凌晨 清晨 黎明", Part.SMALL_HOURS),
        **words("早上 上午 早晨 朝早 上昼 一早 清早 一大早 早间 朝头早", Part.MORNING),
        **words("中午 正午 午间", Part.MIDDAY),
        **words("下午 午后 下昼 晏昼", Part.AFTERNOON),
        **words("傍晚 黄昏 挨晚", Part.EVENING),
        **words("晚上 夜晚 晚间 夜里 夜间 半夜 深夜 午夜 晚黑", Part.NIGHT),
        **words("早晚", Part.ANY),
    },
    "SHORT_PART": {**words("早 朝 晨", Part.MORNING), **words("晚 夜", Part.NIGHT)},
    "MERIDIEM": {"am": Part.AM, "pm": Part.PM},
    "QUARTERS": {"半": 30, "一刻": 15, "1刻": 15, "三刻": 45, "3刻": 45},
    # In Cantonese, 三点三 and 三点三个字 count the minutes in fives.
    "FIVES": {_spell(number): 5 * number for number in range(1, 12)},
    "UNIT": {
        **words("秒 秒钟", 1),
        **words("分钟", MINUTE),
        **words("刻钟", 15 * MINUTE),
        **words("小时 钟头 个钟", HOUR),
        **words("天 日", DAY),
        **words("周 星期 礼拜", WEEK),
        **words("年", YEAR),
    },
    "COUNTED_UNIT": {"月": MONTH, "钟": HOUR},  # units only after 个 or 半
    "NTH": {**{f"第{_DIGITS[n]}": n for n in range(1, 6)}, **{f"第{n}": n for n in range(1, 6)}, "最后一": LAST},
    "EVERY": words("每 每逢 逢 每个 每一 每一个"),
    "WORKDAY": words("工作日 平日 上班日 工作天 周间 返工日"),
    "THROUGH": words("到 至 - ~"),
    "LATER": words("后 之后 以后 过后"),
    # After one of these, a number counts something or begins another word.
    "MEASURE": words("点 时 : 个 号 次 十 起 定 下 直 些 块 楼 位 人 份 杯 片 粒 颗 件 条 只 月 岁 天 小时 公里 起床"),
    "PLACE": {place: (zone,) for zone, places in _PLACES.items() for place in places.split()},
    "ABBREVIATION": ZONE_ABBREVIATIONS | words("世界协调 格林威治 格林尼治", ("UTC",)),
}

CUES = {
    Kind.FILLER: """
        在 于 喺 请 你 请你 麻烦 帮我 给我 为我 记得 记住 要 能 可以 就 都 准时 整 正 的时候 时 一个 个 设 设置 设定 定
        别忘了 不要忘记 不要忘了 别忘记 唔该 ( ) : 我要 我想""",
    Kind.COMMA: ", - 不过 但是 可是",
    Kind.STOP: ". ; ! ?",
    Kind.AND: "和 跟 与 及 以及 还有 同 同埋 、 / 然后",
    Kind.OR: "或 或者 或是 还是",
    Kind.START: "从 自 由 开始 起",
    Kind.UNTIL: "直到 到 至 截至 为止 一直到",
    Kind.EXCEPT: "除了 除 除咗 不是 唔系 跳过 不含 不包括 而不是",
    Kind.BY: "最晚 最迟 赶在",
    Kind.DETERMINER: "把",
    Kind.POSSESSIVE: "的 嘅 那场 那班 那封 那份 那张 那件 那笔",
    Kind.REQUEST: "提醒 提醒我 提我 通知我 告诉我 叫我 喊我 催我 提示我 发个提醒 重复",
    Kind.ALARM: "闹钟 的闹钟 闹铃 的闹铃 叫醒 叫醒我 唤醒 唤醒我 的提醒 嘅闹钟 起床 叫我起床 计时",
    Kind.EVENT: """
        会 会议 开会 会面 见面 约 约会 预约 聚会 聚餐 派对 活动 课 面试 飞机 航班 班机 火车 高铁 机场 比赛 球赛 电影
        演唱会 婚礼 看医生 医生 牙医 看诊 回诊 有 是 安排 日历 日程 行程 事件 午餐 晚餐 吃饭 出发 出差 关于""",
    Kind.WEEKLY_EVENT: "垃圾 回收",
    Kind.ARRIVAL: "到家 回家 落地 降落 抵达 到站 到达 放学 下课 散会 放工 收工 返到",
    Kind.DONE: "了 咗",
    Kind.DEADLINE: "截止 到期 过期 期限 考试 准备 礼物 要还 要交 要缴",
    Kind.ANNIVERSARY: "生日 纪念日 周年",
    Kind.ARRANGE: "订 预订 预定 告诉 问 说 确认 取消 改 推迟 延后 挪 邀请 通知 票 挂号 收拾 请假",
    Kind.BEFORE: "前 之前 以前 提前 提早 事先 预先 前夕",
    Kind.AFTER: "后 之后 以后 结束 完 稍后",
    Kind.NEGATION: "不 不要 不用 别 唔好 唔使 无需 除外 以外 之外 休息",
    Kind.CHANGE: "不对 改成 改为 改到 算了 说错 应该是 等等",
    Kind.CONDITION: "如果 一旦 要是 假如 若 当 监控 监视 盯着 留意 持续 一直",
    Kind.ROUGHLY: "大约 大概 左右 前后 差不多",
    Kind.ONCE: "就一次 只一次 仅一次 只要一次 一次性 单次 这一次",
    Kind.UNKNOWN_DAY: """
        春节 除夕 元旦 中秋 端午 清明 元宵 七夕 重阳 冬至 圣诞 国庆 过年 跨年 节 假日 放假 假期 那天 当天 隔天 第二天
        次日 翌日 昨天 前天 月初 月中 年底 年初 年末 上旬 中旬 下旬 发薪 学期 季度 黑色星期五
        非工作日 休息日""",
    Kind.UNKNOWN_TIME: "日出 日落 天亮 天黑 睡前 下班 现在 马上 待会 等下 等一下 一会",
    Kind.OTHER_CALENDAR: "农历 阴历 旧历 正月 腊月 初一 初二 初三 初四 初五 初六 初七 初八 初九 初十 民国",
    # These hold a word of time or a cue, and are neither.
    Kind.OTHER: """
        一下 一点点 早点 晚点 早一点 晚一点 快一点 多一点 少一点 有一点 差一点 好一点 十分 万一 一起 一定 周报 日报
        月报 年报 周会 周刊 今日头条 明白 说明 重点 地点 点心 点名 所有 没有 别人 特别 分别 不错 前往 前台 后台
        最后 问题 完成 起来 起身 收到 签到 报到 自己 删除 除草 同事 同学 晚安 早安 早餐 早饭 夜市 当然 便当
        当面 小说 股票 上班时间 工作时间 休息时间 有时间 找时间 抽时间 同一时间 第一时间
        一晚上 一上午 一下午""",
}
