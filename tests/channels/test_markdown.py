import re
import subprocess
import sys
import time
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mur_sched.channels.markdown import discord_parts, ntfy_parts, plain_text, slack_parts, telegram_parts
from mur_sched.channels.splitting import split, utf8_size, utf16_size

REPORT = (
    "# Build\n\n**2 *new* faults** in `a_b.py`, see [the log](https://example.com/1).\n\n> ~~fine~~\n\n```sh\nls\n```"
)
FRAGMENTS = [
    *"*_`[]()<>!\\#@&|~:- \n😀é",
    *["**", "```", "\n\n", "\n> ", "\n- ", "\n1. ", "    ", "word", "&#64;", "&#10;", "everyone", "@here", "@alice"],
    *["<@1>", "<!channel>", "https://a.example/", "[x](https://b.example)", r"\[x\](https://b.example)", "<b>"],
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


def telegram_texts(text, **options):
    return [shown for shown, _ in telegram_parts(text, **options)]


CHANNELS = [telegram_texts, slack_parts, discord_parts, partial(ntfy_parts, limit=4000)]


def formatted(part):
    text, entities = part
    units = text.encode("utf-16-le")
    spans = [(each["type"], 2 * each["offset"], 2 * (each["offset"] + each["length"])) for each in entities]
    return [(kind, units[start:end].decode("utf-16-le")) for kind, start, end in spans]


def test_telegram_gets_entities_counted_in_utf16():
    (part,) = telegram_parts(REPORT, is_markdown=True, heading="😀 *nightly*")

    assert (
        part[0] == "😀 *nightly*\nBuild\n\n2 new faults in a_b.py, see the log (https://example.com/1).\n\nfine\n\nls"
    )
    assert formatted(part) == [
        ("bold", "😀 *nightly*"),
        ("bold", "Build"),
        ("bold", "2 new faults"),
        ("italic", "new"),
        ("code", "a_b.py"),
        ("blockquote", "fine"),
        ("strikethrough", "fine"),
        ("pre", "ls"),
    ]


def test_the_other_channels_get_their_own_markers():
    rest = " in `a_b.py`, see the log (https://example.com/1).\n\n> {0}fine{0}\n\n```\nls\n```"

    assert slack_parts(REPORT, is_markdown=True) == ["*Build*\n\n*2 _new_ faults*" + rest.format("~")]
    assert discord_parts(REPORT, is_markdown=True) == ["**Build**\n\n**2 *new* faults**" + rest.format("~~")]
    assert ntfy_parts(REPORT, is_markdown=True, limit=4000) == discord_parts(REPORT, is_markdown=True)


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("[https://bank.example](https://evil.example)", "https://bank.example (https://evil.example)"),
        ('![chart](https://a.example/c.png "Sales")', 'chart (https://a.example/c.png) "Sales"'),
        ("[Al](tg://user?id=1)", "Al (tg://user?id=1)"),
        ("[a\u202e](https://a.example)", "a (https://a.example)"),
        ("<https://a.example> <al@a.example>", "https://a.example al@a.example"),
        ("[a][1]\n\n[1]: https://a.example", "[a][1]\n\n[1]: https://a.example"),
        ('<a href="https://a.example">b</a>', '<a href="https://a.example">b</a>'),
        ("- a\n  - b\n- c\n\n7. d\n8. e\n\nf\ng", "• a\n  ◦ b\n• c\n\n7. d\n8. e\n\nf\ng"),
        ("> a\n> b\n>> c\n\nd", "> a\n> b\n> \n> > c\n\nd"),
        ("| a |\n|---|\n| **1** | 2 |", "| a |\n|---|\n| 1 | 2 |"),
        ("```not a language\ncode\n```", "not a language\n\ncode"),
        (">" * 30 + " deep", ">" * 30 + " deep"),
        ("#", "#"),
    ],
)
def test_every_address_is_shown_and_no_text_is_lost(markdown, shown):
    assert plain_text(markdown) == shown


@pytest.mark.parametrize("parts", CHANNELS)
@pytest.mark.parametrize("is_markdown", [True, False])
@pytest.mark.parametrize("address", ["al@here.example", "https://a.example/@alice", "https://a.example/__init__.py"])
def test_addresses_stay_whole(parts, is_markdown, address):
    assert address in parts(f"See {address} now", is_markdown=is_markdown)[0]


@pytest.mark.parametrize("mention", ["@alice", "&#64;alice", "@**alice**", "\\@alice", "https://@alice"])
def test_telegram_mentions_nobody(mention):
    ((text, entities),) = telegram_parts(mention, is_markdown=True)

    assert text.endswith("@alice")
    assert any(
        each["type"] == "code" and each["offset"] <= text.index("@") and each["offset"] + each["length"] == len(text)
        for each in entities
    )


def test_an_email_address_that_looks_like_a_mention_is_code_in_discord():
    assert discord_parts("al@here.example", is_markdown=False) == ["`al@here.example`"]
    assert "@here" not in discord_parts("`` ` al@here.example ``", is_markdown=True)[0]


def test_code_for_telegram_can_be_copied():
    assert telegram_texts("`npm i @types/node`", is_markdown=True) == ["npm i @types/node"]


def test_a_plain_text_is_shown_as_written():
    text = "**a** <!here> [b](c)"

    assert slack_parts(text, is_markdown=False, heading="<h>") == ["&lt;h&gt;\n**a** &lt;!here&gt; [b](c)"]
    assert discord_parts(text, is_markdown=False, heading="h") == ["**h**\n" + r"\*\*a\*\* \<!here\> \[b\](c)"]


@given(texts.filter(lambda text: "@" not in text), st.integers(8, 60))
def test_a_plain_text_is_only_split(text, limit):
    assert telegram_parts(text, is_markdown=False, limit=limit) == [(part, []) for part in split(text, limit)]
    assert ntfy_parts(text, is_markdown=False, limit=limit) == split(text, limit, utf8_size)


def test_formatting_goes_on_in_the_next_part():
    assert discord_parts("```\naaaa\nbbbb\n```", is_markdown=True, limit=14) == ["```\naaaa\n\n```", "```\nbbbb\n```"]
    assert slack_parts("**aaaa bbbb**", is_markdown=True, limit=8) == ["*aaaa* ", "*bbbb*"]


def test_a_telegram_part_has_at_most_100_entities():
    assert [len(entities) for _, entities in telegram_parts("*a* " * 250, is_markdown=True)] == [100, 100, 50]


@settings(max_examples=500)
@given(texts, st.booleans(), st.sampled_from([30, 2000]))
def test_every_part_fits_and_notifies_nobody(text, is_markdown, limit):
    options = {"is_markdown": is_markdown, "heading": "@everyone <@1>", "limit": limit}

    for shown, entities in telegram_parts(text, **options):
        assert utf16_size(shown) <= limit
        assert all(0 < each["length"] <= utf16_size(shown) - each["offset"] for each in entities)
        if "https://" not in shown and not any(each["type"] in ("code", "pre") for each in entities):
            assert not re.search(r"(?<!\w)@[a-z]{3}", shown)
    for part in slack_parts(text, **options):
        assert len(part) <= limit
        assert "<" not in part
    for part in discord_parts(text, **options):
        assert utf16_size(part) <= limit
        assert not re.search(r"@everyone|@here|<@\d|(?<!\\)\]\(", re.sub(r"\S+@\w+\.\w+", "", part))


@settings(max_examples=500)
@given(texts, st.sampled_from([40, 4000]))
def test_ntfy_renders_no_hidden_address_and_no_html(text, limit):
    for part in ntfy_parts(text, is_markdown=True, limit=limit):
        assert utf8_size(part) <= limit
        for block in MarkdownIt().parse(part):
            for token in [block, *(block.children or [])]:
                assert token.type not in ("html_block", "html_inline", "image")
                assert token.type != "link_open" or token.markup == "autolink"


@pytest.mark.parametrize(
    "unit", ["[", "![", "[a](", "*a ", "*a* ", "*", "`a` ", "> ", "- a\n", "a", " ", "@aaa ", "https://a.", "://", "&"]
)
def test_a_long_awkward_text_takes_little_time(unit):
    text = "x " + unit * (16_000 // len(unit)) + "x"
    started = time.process_time()

    for parts in CHANNELS:
        assert parts(text, is_markdown=True)

    assert time.process_time() - started < 10


def test_a_plain_text_does_not_load_the_library():
    program = (
        "import sys; from mur_sched.channels.markdown import telegram_parts;"
        "telegram_parts('a', is_markdown=False); assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
