import pytest
from typer.testing import CliRunner

from mur_sched.cli.root import app


@pytest.fixture
def run(world, agent):
    """A command in this process, on the real clock. It returns all that was printed, and any refusal."""

    def run(*words):
        result = CliRunner().invoke(app, ["--home", str(world.path), *words], prog_name="mur-sched")
        return result.output + str(result.exception or "")

    return run
