"""A model's Markdown as each channel's formatting, in parts that fit, with no mention and no hidden address.

With `is_markdown=False` a text is shown as written. `heading` is plain text, shown as a bold first line.
"""

import html
from functools import partial

from mur_sched.channels.markdown import discord, ntfy, slack, telegram
from mur_sched.channels.markdown.markup import quote_lines
from mur_sched.channels.markdown.styled import Style, StyledText, split_styled
from mur_sched.channels.splitting import split, utf8_size, utf16_size


def telegram_parts(
    text: str, *, is_markdown: bool, heading: str = "", limit: int = 4096
) -> list[tuple[str, list[telegram.Entity]]]:
    """Each part's text and `entities`, to be sent with no `parse_mode`."""

    def fits(part: StyledText) -> bool:
        shown, entities = telegram.render(part)
        return utf16_size(shown) <= limit and len(entities) <= telegram.MOST_ENTITIES

    return [telegram.render(part) for part in split_styled(_read(text, is_markdown, heading), limit, fits)]


def slack_parts(text: str, *, is_markdown: bool, heading: str = "", limit: int = 4000) -> list[str]:
    """To be sent with `mrkdwn` set to `is_markdown`. Without it, Slack cannot show the heading in bold."""
    styled = _read(text, is_markdown, heading)
    if is_markdown:
        return slack.MARKUP.parts(styled, limit, len)
    escape = partial(html.escape, quote=False)
    return [escape(part) for part in split(styled.text, limit, lambda part: len(escape(part)))]


def discord_parts(text: str, *, is_markdown: bool, heading: str = "", limit: int = 2000) -> list[str]:
    return discord.MARKUP.parts(_read(text, is_markdown, heading), limit, utf16_size)


def ntfy_parts(text: str, *, is_markdown: bool, limit: int) -> list[str]:
    """To be sent with `markdown` set to `is_markdown`. The limit is in bytes of UTF-8."""
    if is_markdown:
        return ntfy.MARKUP.parts(_parse(text), limit, utf8_size)
    return split(text, limit, utf8_size)


def plain_text(markdown: str) -> str:
    """For a channel that has neither formatting nor mentions."""
    runs = _parse(markdown).runs(Style.QUOTE)
    return "".join(quote_lines(run.text) if is_quote else run.text for is_quote, run in runs)


def _read(text: str, is_markdown: bool, heading: str) -> StyledText:
    body = _parse(text) if is_markdown else StyledText.of(text)
    if not heading:
        return body
    return StyledText.join([StyledText.of(heading, Style.BOLD), StyledText.of("\n"), body])


def _parse(markdown: str) -> StyledText:
    from mur_sched.channels.markdown.parsing import parse  # most texts are plain, and need not load the library

    return parse(markdown)
