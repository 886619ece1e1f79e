"""Which program runs a file of the scripts folder."""

import shutil
import sys

import pytest

from mur_sched.errors import SchedError


@pytest.mark.parametrize(
    ("name", "text", "printed"),
    [
        ("check", '#!/bin/sh\necho "$1"', "a b"),
        ("check", "\ufeff#! /usr/bin/env bash\r\necho ${1^^}", "A B"),
        ("check.awk", "#!/usr/bin/env -S awk -v 'word=x y' -f\nBEGIN { print word }", "x y"),
        ("check.sh", "#!/bin/bash -e\necho ${-//[^e]}", "e"),
        ("check.py", "#!/bin/sh\necho shell", "shell"),
        ("check.sh", "#!/bin/sh\necho ${1^^}", "A B"),
        ("check.py", "#!/usr/bin/env python3\nimport sys; print(sys.executable)", sys.executable),
        ("check", "print('python')", "python"),
    ],
)
def test_first_line_names_the_program(name, text, printed, world, agent):
    world.write(f"scripts/{name}", text)
    agent.add(name="s", every="1h", script=name, args=["a b"])

    run = agent.fire("s")

    assert run.output.strip() == printed, run.error


def test_compiled_program_is_run_directly(world, agent):
    world.home.scripts_path.mkdir(exist_ok=True)
    shutil.copy(shutil.which("echo"), world.home.scripts_path)
    agent.add(name="s", every="1h", script="echo", args=["hello"])

    assert agent.fire("s").output.strip() == "hello"


def test_first_line_that_names_no_program_is_refused(world, agent):
    world.write("scripts/check", "#!/opt/none/ruby\nputs 1")

    with pytest.raises(SchedError, match="names `/opt/none/ruby`, which does not exist"):
        agent.add(every="1h", script="check")
