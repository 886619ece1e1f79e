"""The profile is the owner's file: hand edits work, comments survive, and a broken one is never overwritten."""

import difflib
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from mur_sched.actions.owner.mur_import import import_agents
from mur_sched.errors import SchedError
from mur_sched.model.field_types import to_raw
from mur_sched.store.yaml.emit import block, inline
from mur_sched.store.yaml.parse import Document
from mur_sched.store.yaml.patch import patch_yaml
from tests.support.harness import Handle, at

CLEAN = """\
# About this agent
name: mur   # its name
theirs: {keep: ~, answer: no, zip: 0123}
scheduler:
  timezone: Asia/Taipei
lifecycle:
  schedule:
    # The first
    - id: 12e456789012
      cron: '0 18 * * *'   # evenings
      message: "no"
      not_after: '2026-09-02T18:00:00+08:00'

    # The second
    - every: 3600
      message: are you there?
last: word
"""
FLOW = """\
{name: mur, scheduler: {timezone: Asia/Taipei}, lifecycle: {schedule: [
  {id: 12e456789012, cron: 0 18 * * *, message: no, not_after: 2026-09-02T18:00:00+08:00},  # evenings
  {every: 3600, message: are you there?},
]}}"""
SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "unquoted": CLEAN.replace("'", "").replace('"', ""),
    "local time": CLEAN.replace("T18:00:00+08:00", " 18:00"),
    "no last newline": CLEAN.replace("\nlast: word\n", ""),
    "document markers": f"%YAML 1.2\n---\n{CLEAN}...\n",
    "unindented list": CLEAN.replace("\n    ", "\n  "),
    "empty sections": CLEAN.replace("last: word", "  idle_triggers:\nnotifications:"),
    "block scalar": CLEAN.replace("message: are you", "message: >-\n        are you\n       "),
    "anchors": CLEAN.replace("theirs:", "base: &base {every: 3600}\ntheirs:").replace("- every: 3600", "- <<: *base"),
    "flow": FLOW,
    "json": json.dumps({"emoji": "💊"} | Document(CLEAN).data, indent=2),
}


def lines_changed(before, after):
    return {line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"}


@pytest.mark.parametrize("style", SAVED_AS)
def test_profile_as_people_save_it_reads_and_edits_like_a_clean_one(agent, style):
    agent.profile_path.write_bytes(SAVED_AS[style].encode())

    assert [(entry.state, entry.message, entry.next) for entry in agent.entries()] == [
        ("active", "no", at("2026-09-01T18:00+08:00")),
        ("active", "are you there?", at("2026-09-01T17:00+08:00")),
    ]
    assert [firing.id for firing in agent.forecast(9)].count("12e456789012") == 2

    agent.add(every="5m", message="new: [one] #1")
    agent.add(after_secs=60, message="idle")
    agent.update(1, message="changed", retries=2)
    agent.remove(0)

    assert [entry.message for entry in agent.entries()] == ["changed", "new: [one] #1"]
    content = agent.profile_path.read_bytes()
    assert (content.startswith(b"\xef\xbb\xbf"), content.count(b"\r\n") == content.count(b"\n")) == (
        (style == "windows",) * 2
    )


def test_edit_changes_only_its_own_lines(agent):
    agent.write_profile(CLEAN)

    agent.update(0, message="記得吃藥 👨‍👩‍👧", unset=["not_after"])
    agent.remove(1)

    assert lines_changed(CLEAN, agent.profile_path.read_text()) == {
        '-       message: "no"',
        "-       not_after: '2026-09-02T18:00:00+08:00'",
        "+       message: 記得吃藥 👨‍👩‍👧",
        "-     - every: 3600",
        "-       message: are you there?",
    }


def test_edit_keeps_the_mode_and_a_symlink(agent, tmp_path):
    real = agent.profile_path.rename(tmp_path / "dotfiles.yaml")
    real.chmod(0o640)
    agent.profile_path.symlink_to(real)

    agent.add(every="1h", message="linked")

    assert agent.profile_path.is_symlink()
    assert ("linked" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_edit_that_would_change_another_entry_through_an_anchor_is_refused(agent):
    agent.write_profile("lifecycle:\n  schedule:\n  - &a {every: 1h, message: one}\n  - {<<: *a, every: 2h}\n")

    with pytest.raises(SchedError, match="anchor"):
        agent.update(0, message="two")


def test_murs_profiles_take_an_add_and_a_remove(world, outside_data):
    paths = sorted((outside_data / "mur-profiles").glob("*.yaml"))
    for path in paths:
        world.write(f"agents/{path.stem}/profile.yaml", before := path.read_text())
        agent = Handle(world, path.stem)
        assert agent.profile().problems == ()

        agent.remove(agent.add(cron="0 10 1 9 *", message="記得吃藥 💊").id)

        assert agent.profile_path.read_text().replace(", schedule: []", "") == before
    assert len(paths) == 6


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("profiles/*.yaml")), ids=lambda path: path.stem)
def test_example_profile_loads_without_problems(world, path):
    profile = world.create("example", template=path.stem).profile()

    assert profile.problems == ()
    assert [row.problems for row in profile.written_entries] == [()] * len(profile.entries)


def test_broken_profile_is_refused_with_its_line_and_keeps_firing_until_a_restart(world, agent):
    for number in range(22):
        agent.add(cron="0 * * * *", message=f"entry {number}")
    world.tick()
    lines = agent.profile_path.read_text().split("\n")
    lines[30] += ": oops: [1"
    agent.write_profile(broken := "\n".join(lines))

    with pytest.raises(SchedError, match=r"profile.yaml: line 31"):
        agent.add(every="1h", message="one more")
    world.tick("1h")
    world.stop()
    world.tick("1h")

    assert agent.profile_path.read_text() == broken
    assert len(agent.results()) == 22
    assert ["last good version" in notice for notice in agent.notices()] == [True, False]


def test_bad_entries_are_listed_and_the_good_one_fires(world, agent):
    agent.write_profile("""
        scheduler: {timezon: UTC}
        lifecycle:
          schedule:
            -
            - {cron: "*/0 * * * *", message: zero}
            - {cron: 0 10 1 1 *, message: spent, not_after: 2026-01-01T10:00:00Z}
            - {cron: 0 9 * * *, message: typo, not_afer: 2026-09-02}
            - {id: twice, cron: 0 9 * * *, message: one}
            - {id: twice, cron: 0 9 * * *, message: other}
            - {cron: 0 9 * * *, message: good, not_after: someday}
    """)

    world.tick()
    world.tick("1h")

    entries = agent.entries()
    assert [entry.state for entry in entries] == [*["invalid"] * 2, "expired", *["invalid"] * 3, "active"]
    assert "Did you mean `not_after`? (entry at line 8)" in entries[3].problems[0]
    assert "no such bound" in entries[6].problems[0]
    assert "Did you mean `timezone`?" in agent.profile().problems[0]
    assert agent.results() == ["good"]
    assert any("spent" in notice and "expired" in notice for notice in agent.notices())


def test_update_mends_an_invalid_entry_and_keeps_a_hand_written_one_s_history(world, agent):
    agent.write_profile("lifecycle: {schedule: [{every: 1m, message: a}, {every: 1m, message: b, not_afer: x}]}")
    world.tick()
    world.tick("1m")

    assert len(agent.runs(agent.update(0, message="changed").id)) == 1
    with pytest.raises(SchedError, match="not_afer"):
        agent.update(1, message="still invalid")
    assert agent.update(1, unset=["not_afer"]).state == "active"


def test_import_copies_a_mur_home_and_says_what_is_left_to_do(world, tmp_path):
    source = tmp_path / "mur" / "agents" / "old"
    (source / "schedule-proposals").mkdir(parents=True)
    (source / "profile.yaml").write_text("lifecycle:\n  schedule:\n  - cron: 0 9 * * 1-5\n    message: 早安\n")
    (source / "schedule-proposals" / "a.yaml").write_text("cron: 0 10 1 9 *\nmessage: 吃藥\nproposed_at: 2026-09-01\n")
    (source / "identity.key").write_text("private")

    (imported,) = import_agents(world.home, tmp_path / "mur")

    assert (imported.entries, imported.proposals) == (1, 1)
    assert [step.split()[0] for step in imported.todo] == ["Choose", "Stop", "Check"]
    assert not (world.path / "agents" / "old" / "identity.key").exists()
    assert Handle(world, "old").proposals()[0].state == "waiting"
    assert not import_agents(world.home, tmp_path / "mur")[0].copied


TEXT = st.text(st.characters(codec="utf-8")) | st.sampled_from(
    ["no", "22:00", "0123", "1e3", "12e456789012", "5d", "~"]
)
DATA = st.recursive(TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner))


@settings(max_examples=200)
@given(TEXT)
def test_any_text_is_written_so_that_yaml_1_1_and_1_2_read_it_back(text):
    written = f"block: {inline(text)}\nflow: [{inline(text)}]\n"

    for read in (Document(written).data, *(YAML(pure=True).load(f"%YAML {v}\n---\n{written}") for v in ("1.1", "1.2"))):
        assert read == {"block": text, "flow": [text]}


def scramble(value, draw):
    for key in list(value) if isinstance(value, dict) else reversed(range(len(value))):
        choice = draw(st.sampled_from(["keep", "descend", "descend", "drop", "replace"]))
        if choice == "drop" and (isinstance(value, list) or len(value) > 1):
            del value[key]
        elif choice == "replace" and isinstance(value, dict):
            value[key] = draw(DATA)
        elif choice == "descend" and not isinstance(value[key], str):
            scramble(value[key], draw)
    if draw(st.booleans()):
        value.append(draw(DATA)) if isinstance(value, list) else value.update(new=draw(DATA))


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from("abc"), DATA, min_size=1), st.sampled_from([block, inline]), st.data())
def test_any_edit_says_what_was_meant(data, style, choices):
    document = Document(style(data), layout=True)

    scramble(document.data, choices.draw)

    assert Document(patch_yaml(document, document.data)).data == to_raw(document.data)


@pytest.mark.parametrize("keep", [[], [0], [1], [0, 1]])
@pytest.mark.parametrize("added", [[], ["new"], [{"b": "c"}]])
def test_list_that_starts_on_an_outer_list_s_line_is_edited_in_place(keep, added):
    document = Document(block({"a": [{}, ["", {}]], "z": "end"}), layout=True)
    inner = document.data["a"][1]

    inner[:] = [*(inner[index] for index in keep), *added]

    assert Document(patch_yaml(document, document.data)).data == {"a": [{}, inner], "z": "end"}


@pytest.mark.parametrize("header", ["|", ">", "|-", "|+", "|2+"])
@pytest.mark.parametrize("ending", ["", "\n", "\n\n", "\n  ", "\n# last"])
def test_add_after_a_block_scalar_at_the_end_of_the_file_keeps_its_value(agent, header, ending):
    agent.profile_path.write_text(f"lifecycle:\n  schedule:\n  - every: 1h\n    message: {header}\n      hi{ending}")
    before = agent.entries()[0].message

    agent.add(every="2h", message="new")

    assert [entry.message for entry in agent.entries()] == [before, "new"]


def test_twin_without_an_id_keeps_its_own_facts_when_another_is_removed(world, agent):
    agent.write_profile("""
        lifecycle:
          schedule:
            - {every: 1h, message: stretch, max_runs: 1}
            - {every: 1h, message: stretch, max_runs: 3}
        """)
    for span in (0, "1h", "1h"):
        world.tick(span)
    survivor = agent.entries()[1].id

    agent.prune()
    for span in ("1h", "1h"):
        world.tick(span)

    assert [(entry.id, entry.state) for entry in agent.entries()] == [(survivor, "done")]
    assert agent.outcomes(survivor) == ["ok"] * 3


@pytest.mark.parametrize(("key", "said"), [("timezone", "Did you mean `tz`?"), ('"\\e[2J"', "<U+001B>[2J: This key")])
def test_unknown_key_is_shown_safely_with_the_one_that_was_meant(agent, key, said):
    agent.write_profile(f"lifecycle: {{schedule: [{{every: 1h, message: hi, {key}: UTC}}]}}")

    assert said in agent.entries()[0].problems[0]
