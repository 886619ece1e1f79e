"""Styled text as a Telegram message with entities."""

import re
from operator import itemgetter
from typing import Any

from mur_sched.channels.markdown.styled import Style, StyledText
from mur_sched.channels.splitting import utf16_size

Entity = dict[str, Any]

MOST_ENTITIES = 100

# Telegram finds mentions by itself, but not in code, in a URL, or after a letter as in an e-mail address.
_URL_OR_MENTION = re.compile(
    r"\bhttps?://(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}(?::[0-9]{1,4})?/[\w.~:/?#@&+,;=%-]*"
    r"|(?<!\w)(?P<mention>@[a-zA-Z][a-zA-Z0-9_]{2,})"
)


def render(styled: StyledText) -> tuple[str, list[Entity]]:
    styled = _without_emphasis_on_code(_mentions_as_code(styled))

    used = frozenset().union(*styled.styles)
    entities = [entity for style in Style if style in used for entity in _entities(styled, style)]
    return styled.text, sorted(entities, key=itemgetter("offset"))


def _mentions_as_code(styled: StyledText) -> StyledText:
    """That alerts nobody, and leaves the text as it was written."""
    styles = list(styled.styles)
    for match in _URL_OR_MENTION.finditer(styled.text):
        for position in range(*match.span("mention")):
            if not styled.is_code(position):
                styles[position] |= {Style.CODE}
    return StyledText(styled.text, tuple(styles))


def _without_emphasis_on_code(styled: StyledText) -> StyledText:
    """Telegram does not let the two overlap."""
    allowed = {Style.CODE, Style.QUOTE}
    return StyledText(styled.text, tuple(each & allowed if Style.CODE in each else each for each in styled.styles))


def _entities(styled: StyledText, style: Style) -> list[Entity]:
    entities = []
    offset = 0
    for has_style, run in styled.runs(style):
        length = utf16_size(run.text)
        if has_style:
            entities.append({"type": style.value, "offset": offset, "length": length})
        offset += length
    return entities
