"""Styled text as CommonMark with few escapes, since not every ntfy app renders it."""

import re

from mur_sched.channels.markdown.markup import URL, Markup
from mur_sched.channels.markdown.styled import StyledText

# What follows a text is unknown here, so a character at its end is taken to be markup.
_MARKUP = re.compile(
    r"""
      [\\*`]
    | (?<![^\W_])_ | _(?![^\W_])     # within a word it is no marker
    | ~(?=~|\Z)
    | \](?=[(:]|\Z)                  # every link, image and definition needs one of these
    | <(?=\S|\Z)
    | &(?=\#?\w+;)
    | ^(?:[#>=]|-(?=-|$))            # a heading or a quote
    """,
    re.VERBOSE | re.MULTILINE,
)


class _Ntfy(Markup):
    def prose(self, styled: StyledText) -> str:
        """CommonMark joins lines unless they end in two spaces."""
        return re.sub(r"(?<=.)\n(?=.)", "  \n", super().prose(styled))

    def escape(self, text: str) -> str:
        pieces = re.split(f"({URL})", text)
        pieces[0::2] = [_MARKUP.sub(r"\\\g<0>", words) for words in pieces[0::2]]
        pieces[1::2] = [_protect(url) for url in pieces[1::2]]
        return "".join(pieces)

    def code_block(self, code: str) -> str:
        longest_run = max((len(run) for run in re.findall("`+", code)), default=0)
        fence = "`" * max(3, longest_run + 1)
        return f"{fence}\n{code}\n{fence}"


def _protect(url: str) -> str:
    """A backslash would spoil a URL for whoever sees it unrendered. Angle brackets do not."""
    if not _MARKUP.search(url):
        return url
    address = url.rstrip(".,;:!?")
    if address.count(")") > address.count("("):
        address = address.removesuffix(")")
    return f"<{address}>{url.removeprefix(address)}"


MARKUP = _Ntfy()
