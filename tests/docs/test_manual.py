"""What the manual points to exists: files, headings, commands and flags."""

import re
import shlex

import pytest

from tests.docs import generate
from tests.support.manual import FENCE, PAGES, ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """Each local link's file and anchor."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "code", prose(page)))
    parts = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_and_anchor_resolves(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]

    assert broken == []


def test_the_manuals_contents_list_every_page():
    contents = ROOT / "docs/README.md"

    assert set(PAGES[1:]) - {contents} <= {file for file, _ in links(contents)}


def test_every_command_in_a_code_block_parses(agent, monkeypatch):
    monkeypatch.setenv("MUR_SCHED_HOME", str(agent.home.path))
    blocks = [body for page in PAGES for _, body in FENCE.findall(page.read_text(encoding="utf-8"))]
    typed = re.findall(r"^(?:\$ )?(mur-sched [a-z].*)", "".join(blocks).replace("\\\n", ""), re.MULTILINE)

    assert len(typed) > 50
    for line in typed:
        generate.parse(shlex.split(line.partition(" > ")[0], comments=True)[1:])
