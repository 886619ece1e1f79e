"""Text with styles, which is what Markdown is read into and each channel's form is written from."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, groupby

from mur_sched.channels.splitting import split


class Style(StrEnum):
    """There is no style for a link or a mention, so no channel can be given one. The values are Telegram's names."""

    QUOTE = "blockquote"
    CODE_BLOCK = "pre"
    BOLD = "bold"
    ITALIC = "italic"
    STRIKETHROUGH = "strikethrough"
    CODE = "code"


@dataclass(frozen=True)
class StyledText:
    text: str
    styles: tuple[frozenset[Style], ...]  # one set for each character, so that a text can be cut anywhere

    @classmethod
    def of(cls, text: str, *styles: Style) -> "StyledText":
        return cls(text, (frozenset(styles),) * len(text))

    @classmethod
    def join(cls, pieces: Sequence["StyledText"]) -> "StyledText":
        text = "".join(piece.text for piece in pieces)
        return cls(text, tuple(chain.from_iterable(piece.styles for piece in pieces)))

    def __getitem__(self, span: slice) -> "StyledText":
        return StyledText(self.text[span], self.styles[span])

    def runs(self, style: Style) -> Iterator[tuple[bool, "StyledText"]]:
        """The stretches with and without the style, in order, and whether each has it."""
        start = 0
        for has_style, characters in groupby([style in styles for styles in self.styles]):
            end = start + len(list(characters))
            yield has_style, self[start:end]
            start = end

    def is_code(self, position: int) -> bool:
        return not self.styles[position].isdisjoint({Style.CODE, Style.CODE_BLOCK})


def split_styled(styled: StyledText, longest: int, fits: Callable[[StyledText], bool]) -> list[StyledText]:
    """Parts that fit, of at most `longest` characters. None is blank.

    Cutting comes before rendering, so that no part starts inside an escape or a pair of markers.
    """
    parts = []
    start = 0
    while start < len(styled.text):
        part = _first_part(styled[start : start + longest + 1], longest, fits)
        parts.append(part)
        start += len(part.text)
    return [part for part in parts if part.text.strip()]


def _first_part(styled: StyledText, longest: int, fits: Callable[[StyledText], bool]) -> StyledText:
    if len(styled.text) <= longest and fits(styled):
        return styled
    lengths = range(1, min(longest, len(styled.text)) + 1)
    longest_fit = max(1, bisect_left(lengths, True, key=lambda length: not fits(styled[:length])))

    pieces = split(styled.text[: longest_fit + 1], longest_fit, len)
    if pieces and styled.text.startswith(pieces[0]):
        up_to_break = styled[: len(pieces[0])]
        if fits(up_to_break):  # a shorter text can need more escapes
            return up_to_break
    return styled[:longest_fit]
