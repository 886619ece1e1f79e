"""Decides what each mention is for: the reminder's own time, an event's, a bound, an exception or the message."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from mur_sched.model.word_check.language import Language
from mur_sched.model.word_check.mentions import Kind, Mention, Slack
from mur_sched.model.word_check.scanner import scan

_JOINERS = (Kind.AND, Kind.OR, Kind.TO, Kind.COMMA)
_MARKERS = (Kind.START, Kind.UNTIL, Kind.EXCEPT, Kind.BY)
_EVENTS = {Kind.EVENT, Kind.WEEKLY_EVENT, Kind.DEADLINE, Kind.ANNIVERSARY}
_CLAUSE_ENDS = (Kind.COMMA, Kind.STOP)
_REACH_OF_VERB = 3  # how many places after a time its verb may stand, as it does in Chinese
_WHEN = (Kind.CLOCK, Kind.PART, Kind.DAY, Kind.SPAN, Kind.DELAY, Kind.PERIOD)

_Group = list[int]  # mentions that stand together, as places in the list of all that was found


class Reading(Struct, frozen=True):
    text: str
    mentions: list[Mention]  # of time, each with its group and its slack
    exceptions: list[Mention]
    cues: set[Kind]
    requests: int  # how many times the words ask for a reminder or an alarm

    def of(self, *kinds: Kind) -> list[Mention]:
        return [mention for mention in self.mentions if mention.kind in kinds]

    def checked(self, *kinds: Kind) -> list[Mention]:
        return [mention for mention in self.of(*kinds) if mention.is_checked]

    def has(self, *cues: Kind) -> bool:
        return not self.cues.isdisjoint(cues)

    def covers(self, other: "Reading") -> bool:
        """Whether this has a mention wherever the other reading of the same text has a clear one."""
        clear = [mention for mention in other.mentions if not mention.is_doubtful]
        places = {
            place for mention in self.mentions for place in range(mention.start, (mention.range_end or mention).end)
        }
        return all(mention.start in places and mention.end - 1 in places for mention in clear)

    def quote(self, mentions: Sequence[Mention]) -> str:
        """The words of these mentions as typed, with an ellipsis between those that stand apart."""
        spans: dict[int, tuple[int, int]] = {}
        for mention in sorted(mentions, key=lambda mention: mention.start):
            start, _ = spans.get(mention.group, (mention.start, 0))
            spans[mention.group] = start, (mention.range_end or mention).end
        return " … ".join(self.text[start:end] for start, end in spans.values())


def read(text: str, language: Language) -> Reading:
    found = _without_plain_for(scan(text, language))
    groups = _find_groups(found)
    cues = {mention.kind for mention in found if not mention.is_about_time}
    direct = [_is_direct(found, group, language) for group in groups]
    has_own_time = any(direct) or (bool(groups) and _opens_request(found, groups[0]))
    mentions, exceptions = [], []
    for number, group in enumerate(groups):
        is_label = _is_label(found, group)
        slack = Slack.NONE if direct[number] else _indirect_slack(found, group, cues, has_own_time=has_own_time)
        for mention, marker in _with_markers(found, group):
            own_slack = _own_slack(mention, marker, slack)
            placed = replace(mention, group=number, slack=own_slack, is_label=is_label, marker=marker)
            if marker is Kind.EXCEPT:
                exceptions.append(placed)
            else:
                mentions.append(placed)
    requests = sum(mention.kind in (Kind.REQUEST, Kind.ALARM) for mention in found)
    return Reading(text, mentions, exceptions, cues, requests)


def _without_plain_for(found: Sequence[Mention]) -> list[Mention]:
    """The word "for" gives a purpose only after a task. In "an alarm for Sunday" it says nothing."""
    return [
        mention for place, mention in enumerate(found) if mention.kind is not Kind.PURPOSE or _is_in_task(found, place)
    ]


def _is_in_task(found: Sequence[Mention], place: int) -> bool:
    """Whether a request, and then words about what to do, come before this place."""
    follows_request = any(mention.kind is Kind.REQUEST for mention in found[:place])
    return follows_request and _kind_at(found, place - 1) is Kind.OTHER


def _kind_at(found: Sequence[Mention], place: int) -> Kind:
    return found[place].kind if 0 <= place < len(found) else Kind.STOP


def _find_groups(found: Sequence[Mention]) -> list[_Group]:
    groups: list[_Group] = []
    for place, mention in enumerate(found):
        if not mention.is_about_time:
            continue
        if groups and _continues(found, groups[-1], place):
            groups[-1].append(place)
        else:
            groups.append([place])
    return groups


def _continues(found: Sequence[Mention], group: _Group, place: int) -> bool:
    last = group[-1]
    between = {mention.kind for mention in found[last + 1 : place]}
    if not between <= {*_JOINERS, *_MARKERS, Kind.POSSESSIVE, Kind.ROUGHLY}:
        return False
    # After a comma, a new clause may begin: "at 8pm, tomorrow is the exam".
    return Kind.COMMA not in between or found[place].kind in (found[last].kind, Kind.CLOCK)


def _before(found: Sequence[Mention], group: _Group) -> int:
    """The place of what comes before the group and its markers."""
    place = group[0] - 1
    while _kind_at(found, place) in (Kind.START, Kind.UNTIL, Kind.EXCEPT, Kind.ROUGHLY):
        place -= 1
    return place


def _after(found: Sequence[Mention], group: _Group) -> int:
    place = group[-1] + 1
    while _kind_at(found, place) in (Kind.START, Kind.ROUGHLY, Kind.COMMA):
        place += 1
    return place


def _says_when(found: Sequence[Mention], group: _Group) -> bool:
    return any(found[place].kind in _WHEN and not found[place].is_doubtful for place in group)


def _is_label(found: Sequence[Mention], group: _Group) -> bool:
    is_owned = _kind_at(found, group[0] - 1) is Kind.DETERMINER
    return is_owned or _kind_at(found, group[-1] + 1) is Kind.POSSESSIVE


def _opens_request(found: Sequence[Mention], group: _Group) -> bool:
    """As in "at 9, book the table", and not as in "3pm meeting tomorrow"."""
    is_of_event = _kind_at(found, group[-1] + 1) in _EVENTS
    return _before(found, group) < 0 and _says_when(found, group) and not is_of_event and not _is_label(found, group)


def _is_direct(found: Sequence[Mention], group: _Group, language: Language) -> bool:
    """Whether the group gives the time of the reminder itself."""
    if _is_label(found, group) or _is_negated(found, group) or not _says_when(found, group):
        return False
    before, after = _kind_at(found, _before(found, group)), _kind_at(found, _after(found, group))
    if before is Kind.BY:
        return False
    if after is Kind.ALARM:
        return True
    if after is Kind.REQUEST and before in (*_CLAUSE_ENDS, Kind.AND):
        return True
    if before is Kind.ALARM or (before is Kind.REQUEST and language.is_time_after_request):
        # "A reminder for 3pm meeting" gives the meeting's time.
        return _kind_at(found, group[-1] + 1) not in _EVENTS
    return False


def _is_negated(found: Sequence[Mention], group: _Group) -> bool:
    if _kind_at(found, group[-1] + 1) is Kind.NEGATION:
        return True
    for mention in reversed(found[: group[0]]):
        if mention.kind in (*_CLAUSE_ENDS, Kind.NEGATION):
            return mention.kind is Kind.NEGATION
    return False


def _indirect_slack(found: Sequence[Mention], group: _Group, cues: set[Kind], *, has_own_time: bool) -> Slack:
    before, after = _kind_at(found, _before(found, group)), _kind_at(found, group[-1] + 1)
    if _is_negated(found, group) or Kind.AFTER in (before, after) or _is_only_talked_about(found, group):
        return Slack.UNCHECKED
    if before is Kind.BY or Kind.BEFORE in (before, after):
        return Slack.DAYS
    if _opens_request(found, group):
        return Slack.HOURS if cues & {*_EVENTS, Kind.SUBJECT, Kind.BEFORE} else Slack.LITTLE
    is_arranged = any(mention.kind is Kind.ARRANGE for mention in found[: _after(found, group) + _REACH_OF_VERB])
    is_arranged = is_arranged or before is Kind.PURPOSE or _is_subject_of_task(found, group)
    if Kind.AFTER in cues or (has_own_time and (is_arranged or _is_in_message(found, group))):
        return Slack.UNCHECKED
    if is_arranged or has_own_time or cues & {Kind.DEADLINE, Kind.ANNIVERSARY, Kind.BEFORE}:
        return Slack.DAYS
    return Slack.HOURS if cues & {*_EVENTS, Kind.SUBJECT} or _is_label(found, group) else Slack.LITTLE


def _is_subject_of_task(found: Sequence[Mention], group: _Group) -> bool:
    """As in "ring them about Saturday" and "swap my Monday shift"."""
    place = group[0] - 1
    return _kind_at(found, place) in (Kind.SUBJECT, Kind.DETERMINER) and _is_in_task(found, place)


def _is_only_talked_about(found: Sequence[Mention], group: _Group) -> bool:
    """As in "send Friday's notes", "I paid on Monday" and "tell them that it is daily"."""
    if _is_label(found, group):
        first = group[0] - 1 if _kind_at(found, group[0] - 1) is Kind.DETERMINER else group[0]
        names_event = any(mention.kind in _EVENTS for mention in found[group[-1] + 1 : group[-1] + 4])
        if not names_event and (_is_in_task(found, first) or _kind_at(found, first - 1) is Kind.REQUEST):
            return True
    clause = []
    for mention in reversed(found[: group[0]]):
        if mention.kind in (*_CLAUSE_ENDS, Kind.REQUEST, Kind.ALARM):
            break
        clause.append(mention.kind)
    is_reported = Kind.ARRANGE in clause and Kind.SUBJECT in clause[: clause.index(Kind.ARRANGE)]
    is_done = [_kind_at(found, group[-1] + step) for step in (1, 2)] == [Kind.OTHER, Kind.DONE]
    return is_reported or is_done or Kind.PAST in clause[:2]


def _is_in_message(found: Sequence[Mention], group: _Group) -> bool:
    """Whether a group other than the reminder's own is about something else: "that the shop closes at 8"."""
    if _is_label(found, group) or any(mention.kind is Kind.SUBJECT for mention in found[: group[0]]):
        return True
    ends_sentence = _kind_at(found, group[-1] + 1) is Kind.STOP
    return not ends_sentence and _kind_at(found, group[0] - 1) not in (Kind.REQUEST, Kind.AND)


def _with_markers(found: Sequence[Mention], group: _Group) -> list[tuple[Mention, Kind | None]]:
    """Each mention, with the marker that governs it. The two ends of a range of times become one mention."""
    marked: list[tuple[Mention, Kind | None]] = []
    for place in group:
        mention, before = found[place], _kind_at(found, place - 1)
        previous, previous_marker = marked[-1] if marked else (None, None)
        if before is Kind.TO and previous and previous.kind is mention.kind is Kind.CLOCK:
            marked[-1] = replace(previous, range_end=mention, is_doubtful=False), previous_marker
        elif before in _MARKERS and before is not Kind.START:
            marked.append((mention, before))
        elif Kind.START in (before, _kind_at(found, place + 1)) and mention.kind is not Kind.PERIOD:
            marked.append((mention, Kind.START))
        elif previous and previous_marker and _shares_marker(previous, mention, before):
            marked.append((mention, previous_marker))
        elif before in _JOINERS and previous and previous.kind is mention.kind and not previous.is_doubtful:
            marked.append((replace(mention, is_doubtful=False), None))
        else:
            marked.append((mention, None))
    return marked


def _shares_marker(previous: Mention, mention: Mention, before: Kind) -> bool:
    """As in "except Saturday and Sunday" or "until Friday evening"."""
    is_listed = before in (Kind.AND, Kind.OR) and previous.kind is mention.kind
    is_its_part = previous.kind is Kind.DAY and mention.kind is Kind.PART and before not in _JOINERS
    return is_listed or (is_its_part and not mention.repeats)


def _own_slack(mention: Mention, marker: Kind | None, slack: Slack) -> Slack:
    if mention.is_doubtful or marker in (Kind.UNTIL, Kind.EXCEPT):
        return Slack.UNCHECKED
    return max(slack, Slack.DAYS) if marker is Kind.BY else slack
