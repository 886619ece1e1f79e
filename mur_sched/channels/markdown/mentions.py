"""Mentions that look the same and notify nobody."""

from collections.abc import Iterable
from itertools import pairwise

from mur_sched.channels.markdown.styled import StyledText

ZERO_WIDTH_SPACE = "\u200b"


def break_mentions(styled: StyledText, at_signs: Iterable[int]) -> StyledText:
    """Put an invisible space after the `@` at each of these ascending positions."""
    cuts = [0, *(position + 1 for position in at_signs)]
    pieces = []
    for start, end in pairwise(cuts):
        pieces += [styled[start:end], StyledText.of(ZERO_WIDTH_SPACE, *styled.styles[end - 1])]
    return StyledText.join([*pieces, styled[cuts[-1] :]])
