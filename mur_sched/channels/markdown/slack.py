"""Styled text as Slack's `mrkdwn`."""

import html
import re
from typing import ClassVar

from mur_sched.channels.markdown.markup import URL, Markup, break_fences
from mur_sched.channels.markdown.mentions import break_mentions
from mur_sched.channels.markdown.styled import Style, StyledText

_URL_OR_MENTION = re.compile(rf"{URL}|(?<!\w)(?P<mention>@)(?=channel|here|everyone)")


class _Slack(Markup):
    markers: ClassVar[dict[Style, str]] = {Style.BOLD: "*", Style.ITALIC: "_", Style.STRIKETHROUGH: "~"}

    def render(self, styled: StyledText) -> str:
        at_signs = [match.start() for match in _URL_OR_MENTION.finditer(styled.text) if match["mention"]]
        return super().render(break_mentions(styled, at_signs))

    def escape(self, text: str) -> str:
        """Links and mentions are written in angle brackets. Slack has no escape for its markers."""
        return html.escape(text, quote=False)

    def inline_code(self, code: str) -> str:
        return f"`{self.escape(code)}`"

    def code_block(self, code: str) -> str:
        return f"```\n{break_fences(self.escape(code))}\n```"


MARKUP = _Slack()
