"""Styled text as Discord's Markdown."""

import re

from mur_sched.channels.markdown.markup import URL, Markup, break_fences, break_links
from mur_sched.channels.markdown.mentions import ZERO_WIDTH_SPACE, break_mentions
from mur_sched.channels.markdown.styled import Style, StyledText

_URL_OR_MARKUP = re.compile(rf"(?P<url>{URL})|[\\*_~`|<>\[\]#]")
_MENTION = re.compile(r"@(?=everyone|here)|(?<=<)@(?=[!&]?[0-9])")
_URL_OR_EMAIL_LIKE_A_MENTION = re.compile(
    rf"(?P<url>{URL})|(?<![\w.+-])[\w.+-]+@(?=everyone|here)[\w-]+(?:\.[\w-]+)+",
)


class _Discord(Markup):
    def render(self, styled: StyledText) -> str:
        """`@here` may notify from inside an address too, where an invisible space would spoil the address."""
        pieces = []
        start = 0
        for match in _URL_OR_EMAIL_LIKE_A_MENTION.finditer(styled.text):
            address = styled[match.start() : match.end()]
            pieces.append(_without_mentions(styled[start : match.start()]))
            pieces.append(_with_mentions_encoded(address) if match["url"] else _as_code(address))
            start = match.end()
        return super().render(StyledText.join([*pieces, _without_mentions(styled[start:])]))

    def escape(self, text: str) -> str:
        text = _MENTION.sub(f"@{ZERO_WIDTH_SPACE}", text)  # an e-mail address that could not be marked as code
        return _URL_OR_MARKUP.sub(lambda match: match["url"] or "\\" + match[0], text)

    def code_block(self, code: str) -> str:
        return f"```\n{break_fences(break_links(code))}\n```"


def _without_mentions(styled: StyledText) -> StyledText:
    return break_mentions(styled, [match.start() for match in _MENTION.finditer(styled.text)])


def _with_mentions_encoded(url: StyledText) -> StyledText:
    if not _MENTION.search(url.text):
        return url
    return StyledText.of(_MENTION.sub("%40", url.text), *url.styles[0])


def _as_code(email: StyledText) -> StyledText:
    return StyledText.of(email.text, Style.CODE, *email.styles[0])


MARKUP = _Discord()
