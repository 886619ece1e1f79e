"""Styled text for the channels that mark styles with characters, as Markdown does."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from mur_sched.channels.markdown.mentions import ZERO_WIDTH_SPACE
from mur_sched.channels.markdown.styled import Style, StyledText, split_styled

URL = r"https?://[^\s<>\[\]`\\]+"


class Markup(ABC):
    markers: ClassVar[dict[Style, str]] = {Style.BOLD: "**", Style.ITALIC: "*", Style.STRIKETHROUGH: "~~"}

    def parts(self, styled: StyledText, limit: int, size: Callable[[str], int]) -> list[str]:
        parts = split_styled(styled, limit, lambda part: size(self.render(part)) <= limit)
        return [self.render(part) for part in parts]

    def render(self, styled: StyledText) -> str:
        runs = styled.runs(Style.CODE_BLOCK)
        return "".join(self.code_block(run.text) if is_code else self.prose(run) for is_code, run in runs)

    @abstractmethod
    def escape(self, text: str) -> str:
        """What makes the channel show this text as it is."""

    @abstractmethod
    def code_block(self, code: str) -> str: ...

    def inline_code(self, code: str) -> str:
        return f"`{break_links(code)}`"

    def prose(self, styled: StyledText) -> str:
        pieces = []
        for is_quote, run in styled.runs(Style.QUOTE):
            marked = self._with_markers(run, list(self.markers))
            pieces.append(quote_lines(marked) if is_quote else marked)
        return "".join(pieces)

    def _with_markers(self, styled: StyledText, styles: Sequence[Style]) -> str:
        if not styles:
            return self._with_inline_code(styled)
        outer, *inner = styles
        pieces = []
        for has_style, run in styled.runs(outer):
            marked = self._with_markers(run, inner)
            pieces.append(_surround_lines(marked, self.markers[outer]) if has_style else marked)
        return "".join(pieces)

    def _with_inline_code(self, styled: StyledText) -> str:
        """Code that holds a backtick is shown as text, since it would end its own markers."""
        pieces = []
        for is_code, run in styled.runs(Style.CODE):
            can_be_marked = is_code and "`" not in run.text
            pieces.append(self.inline_code(run.text) if can_be_marked else self.escape(run.text))
        return "".join(pieces)


def quote_lines(text: str) -> str:
    return "".join(f"> {line}" for line in re.findall(r".*\n|.+", text))


def break_links(code: str) -> str:
    """Code has no escapes, and a URL just before it can swallow its opening backtick and so make it live."""
    return code.replace("](", f"]{ZERO_WIDTH_SPACE}(")


def break_fences(code: str) -> str:
    """For channels where three backticks anywhere end a block."""
    return re.sub("(?<=``)(?=`)", ZERO_WIDTH_SPACE, code)


def _surround_lines(text: str, marker: str) -> str:
    """A marker counts only if it touches the text, and in Slack only within one line."""
    return re.sub(r"\S(?:.*\S)?", lambda words: f"{marker}{words[0]}{marker}", text)
