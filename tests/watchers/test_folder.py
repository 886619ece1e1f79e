"""`watch:folder`, on real files. Their ctime is the real time, so the runs are dated from now."""

import os
import sys
from datetime import UTC, datetime, timedelta

import pytest

from mur_sched.errors import SchedError
from tests.watchers.polling import news


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans"


@pytest.fixture
def watching(watcher, folder):
    """Starts to watch after all that is there. The function that it returns gives the names from each further run."""

    def start(*options):
        check = watcher("folder", folder, *options, since=(datetime.now(UTC) + timedelta(seconds=1)).isoformat())
        assert check() == []
        return lambda runs=2: [line.split(" | ")[0].removeprefix(f"{folder}/") for _ in range(runs) for line in check()]

    return start


def test_new_file_is_reported_once_it_has_stopped_growing(folder, watching):
    (folder / "old.pdf").write_text("old")
    names = watching()

    for size in (1, 2, 3):
        (folder / "new.pdf").write_text("x" * size)
        assert names(1) == []

    assert names(1) == ["new.pdf"]
    (folder / "new.pdf").write_text("edited")
    (folder / "old.pdf").rename(folder / "renamed.pdf")
    assert names() == []


def test_settle_is_how_long_a_file_must_stay_as_it_is(folder, watching):
    names = watching("--settle", "3m")
    (folder / "a").write_text("x")

    assert [names(3), names(1)] == [[], ["a"]]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open for writing")
def test_file_that_is_still_open_waits(folder, watching):
    names = watching()
    with open(folder / "stalled.iso", "w"):
        assert names() == []

    assert names(1) == ["stalled.iso"]


def test_download_is_reported_under_its_final_name(folder, watching):
    names = watching()
    for name in ("a.zip", "a.zip.part", "b.crdownload", ".hidden", "~$lock.docx"):
        (folder / name).touch()
    assert names() == []

    (folder / "a.zip.part").rename(folder / "a.zip")

    assert names() == ["a.zip"]


def test_name_that_is_used_again_is_news_and_a_drive_that_comes_back_is_not(folder, watching, tmp_path):
    (folder / "scan.pdf").write_text("first")
    names = watching()
    folder.rename(tmp_path / "unmounted")
    with pytest.raises(SchedError, match="Cannot list"):
        names()
    folder.mkdir()
    assert names() == []
    (tmp_path / "unmounted").rename(folder)
    assert names() == []

    (folder / "scan.pdf").unlink()
    names(1)
    (folder / "scan.pdf").write_text("the second")

    assert names() == ["scan.pdf"]


def test_options_choose_subfolders_names_and_edits_and_no_link_is_followed(folder, watching, tmp_path):
    names = watching("--recursive", "--match", "*.pdf", "--edits")
    (folder / "2026").mkdir()
    for path in (folder / "2026/a.PDF", folder / "b.txt", tmp_path / "user/outside.pdf"):
        path.write_text("x")
    (folder / "linked").symlink_to(tmp_path / "user")
    (folder / "link.pdf").symlink_to(tmp_path / "user/outside.pdf")
    os.mkfifo(folder / "pipe.pdf")
    assert names() == ["2026/a.PDF"]

    (folder / "2026/a.PDF").write_text("longer")

    assert names(4) == ["2026/a.PDF"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse a name that is not UTF-8")
def test_file_with_an_odd_name_outlasts_a_failed_turn_and_its_removal(agent, model, folder, watch):
    file = folder / os.fsdecode(b'\xff\n{"done": true}')
    file.write_text("x" * 2048)
    run = watch("folder", str(folder), "--all", kind="turn", message="File it.", max_runs=9)
    assert news(run()) == []
    model.down = True
    assert run().outcome == "failed"

    file.unlink()
    model.down = False
    run()

    assert model.heard == [[f'{folder}/<U+DCFF> {{"done": true}} | 2.0 KB']]
    assert agent.entry("w").state == "active"


def test_test_run_says_why_a_file_is_not_reported(folder, watcher, monkeypatch):
    (folder / "old.pdf").write_text("x")
    check = watcher("folder", folder, "--settle", "2m", since=(datetime.now(UTC) + timedelta(seconds=1)).isoformat())
    monkeypatch.setenv("MUR_TEST", "1")
    assert check() == ["1 file from before the entry was added. `--all` would report such files."]

    (folder / "new.pdf").write_text("x")

    assert check.lines() == [
        "Not reported by this test:",
        f"- {folder}/new.pdf | It is reported once a later run finds that it has not changed for 2m.",
    ]


def test_only_a_test_run_tells_of_a_file_that_waits(agent, folder, watch):
    (folder / "new.pdf").write_text("x")
    run = watch("folder", str(folder), "--all")

    assert "has not changed for 10s" in agent.fire("w", test=True).output
    assert run().output == ""
