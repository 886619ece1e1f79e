"""Markdown as styled text. Links, lists and raw HTML become characters that the reader sees."""

import re
from collections import Counter
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mur_sched.channels.markdown.styled import Style, StyledText

_DEEPEST_NESTING = 20
_STYLES = {"strong": Style.BOLD, "em": Style.ITALIC, "s": Style.STRIKETHROUGH}
_REST_OF_URL = re.compile(r"://[\w.~:/?#@!$&'()*+,;=%-]*[a-zA-Z0-9/=]", re.ASCII)
_LANGUAGE = re.compile(r"[\w+#.-]{0,20}")
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")  # they can show an address backwards


def parse(markdown: str) -> StyledText:
    tokens = _parser().parse(markdown)
    writer = _Writer()
    for token in tokens:
        writer.write_block(token)
    styled = StyledText.join(writer.pieces)

    is_too_deep = any(token.level >= _DEEPEST_NESTING - 1 for token in tokens)  # the library drops what lies deeper
    if is_too_deep or not styled.text.strip():
        return StyledText.of(_DIRECTION_CONTROLS.sub("", markdown))
    return styled


def _parser() -> MarkdownIt:
    """Tables and reference links stay as written.

    No channel can draw a table, and the library drops a row's surplus cells. A reference would repeat its address at
    each use, so that a short text could become megabytes.
    """
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST_NESTING})
    parser.enable("strikethrough").disable("reference")
    parser.inline.ruler.after("text", "bare_url", _read_bare_url)
    return parser


def _read_bare_url(state: StateInline, silent: bool) -> bool:
    """Take a URL as text, or `/__init__.py` would lose its underscores to emphasis."""
    url = _REST_OF_URL.match(state.src, state.pos, state.posMax)
    if url is None:
        return False
    if not silent:
        state.pending += url[0]
    state.pos = url.end()
    return True


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[StyledText] = []
        self._open_styles: Counter[Style] = Counter()
        self._list_depth = 0
        self._markers = ""  # of list items and inner quotes that have begun and have no text yet
        self._gap = StyledText.of("")  # to write before the next block, if there is one

    def write_block(self, token: Token) -> None:
        match token.type:
            case "inline":
                self._begin_block()
                self._write_inline(token.children or [])
                self._set_gap()
            case "fence" | "code_block":
                self._write_code_block(token)
            case "hr":
                self._write_line("———")
            case "heading_open":
                self._open_styles[Style.BOLD] += 1
            case "heading_close":
                self._open_styles[Style.BOLD] -= 1
            case "blockquote_open":
                if self._open_styles[Style.QUOTE]:  # channels have one level of quotes
                    self._markers += "> "
                self._open_styles[Style.QUOTE] += 1
            case "blockquote_close":
                self._open_styles[Style.QUOTE] -= 1
                self._set_gap()
            case "bullet_list_open" | "ordered_list_open":
                self._list_depth += 1
            case "bullet_list_close" | "ordered_list_close":
                self._list_depth -= 1
                self._set_gap()
            case "list_item_open":
                self._markers += f"{token.info}{token.markup} " if token.info else self._bullet()
            case "list_item_close" if self._markers:
                self._write_line("")

    def _bullet(self) -> str:
        """Some channels drop indentation, so an inner list also has another bullet."""
        return "• " if self._list_depth == 1 else "◦ "

    def _write_code_block(self, token: Token) -> None:
        caption = "" if _LANGUAGE.fullmatch(token.info.strip()) else token.info.strip()
        if caption or self._markers:
            self._write_line(caption)
        # It stands outside any quote or list, since channels cannot nest it.
        self.pieces.append(StyledText.of(self._gap.text))
        code = _DIRECTION_CONTROLS.sub("", token.content.removesuffix("\n"))
        self.pieces.append(StyledText.of(code, Style.CODE_BLOCK))
        self._gap = StyledText.of("\n" if self._list_depth else "\n\n")

    def _write_line(self, text: str) -> None:
        self._begin_block()
        self._write(text)
        self._set_gap()

    def _begin_block(self) -> None:
        self.pieces.append(self._gap)
        depth = self._list_depth - 1 if self._markers else self._list_depth
        self._write("  " * depth + self._markers)
        self._markers = ""

    def _set_gap(self) -> None:
        if self.pieces:
            quote = [Style.QUOTE] if self._open_styles[Style.QUOTE] else []
            self._gap = StyledText.of("\n" if self._list_depth else "\n\n", *quote)

    def _write_inline(self, tokens: Sequence[Token]) -> None:
        open_links: list[tuple[Token, int]] = []
        for token in tokens:
            match token.type:
                case "softbreak" | "hardbreak":
                    self._write("\n" + "  " * self._list_depth)
                case "code_inline":
                    self._write(token.content, Style.CODE)
                case "strong_open" | "em_open" | "s_open":
                    self._open_styles[_STYLES[token.tag]] += 1
                case "strong_close" | "em_close" | "s_close":
                    self._open_styles[_STYLES[token.tag]] -= 1
                case "link_open":
                    open_links.append((token, len(self.pieces)))
                case "link_close":
                    self._write_address(*open_links.pop())
                case "image":
                    label_start = len(self.pieces)
                    self._write_inline(token.children or [])
                    self._write_address(token, label_start)
                case _:
                    self._write(token.content)

    def _write_address(self, link: Token, label_start: int) -> None:
        """Follow the label with the address, unless the label is the address."""
        label = "".join(piece.text for piece in self.pieces[label_start:])
        address = str(link.attrs.get("href") or link.attrs.get("src") or "")
        if not label:
            self._write(address)
        elif address not in ("", label, f"mailto:{label}"):
            self._write(f" ({address})")
        if "title" in link.attrs:
            self._write(f' "{link.attrs["title"]}"')

    def _write(self, text: str, *styles: Style) -> None:
        open_styles = [style for style, depth in self._open_styles.items() if depth]
        self.pieces.append(StyledText.of(_DIRECTION_CONTROLS.sub("", text), *open_styles, *styles))
