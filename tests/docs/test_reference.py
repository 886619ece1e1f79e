import json
import re
import shlex

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from mur_sched.cli.render import help
from mur_sched.model.schema import profile_schema
from tests.docs import generate

EXAMPLES = sorted((generate.DOCS.parent / "profiles").glob("*.yaml"))


def complaints(text):
    """As an editor sees a profile: YAML 1.2, with times left as text."""
    document = json.loads(json.dumps(YAML(typ="safe", pure=True).load(text), default=str))
    return [error.message for error in Draft7Validator(profile_schema()).iter_errors(document)]


def test_the_generated_docs_are_current():
    for name, text in generate.generated().items():
        assert (generate.DOCS / name).read_text(encoding="utf-8") == text, "Run `make docs`."


def test_every_example_in_the_help_parses(agent, monkeypatch):
    monkeypatch.setenv("MUR_SCHED_HOME", str(agent.home.path))
    examples = [example for ctx in generate.contexts() for example in help.description(ctx.command)[1]]
    assert len(examples) > 10
    for example in examples:
        generate.parse(shlex.split(re.split(r" [>|] ", example[example.index("mur-sched ") :])[0])[1:])


def test_the_command_prints_a_valid_schema(shell):
    printed = json.loads(shell("schema").stdout)

    Draft7Validator.check_schema(printed)
    assert printed == profile_schema()


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_profile_fits_the_schema(path):
    assert complaints(path.read_text(encoding="utf-8")) == []


def test_murs_profiles_fit_the_schema(outside_data):
    found = {path.name: complaints(path.read_text()) for path in (outside_data / "mur-profiles").glob("*.yaml")}

    assert found
    assert not any(found.values()), found


def test_what_the_commands_write_fits_the_schema(world):
    agent = world.create("mur", command="cat", tz="Asia/Taipei")
    agent.add(cron="@daily", message="007", once=True, deliver=[], retries=2, timeout="5m", best_effort=True)
    agent.add(after_secs=60, message="idle", enabled=False)
    agent.accept(agent.propose(in_="1h", message="yes", asked_for="no").id)

    assert complaints(agent.profile_path.read_text()) == []


@pytest.mark.parametrize(
    "text",
    [
        "lifecycle: {schedule: [{cron: '@daily', message: hi, not_afer: 2027-01-01}]}",
        "lifecycle: {schedule: [{cron: '@daily', every: 1h, message: hi}]}",
        "lifecycle: {schedule: [{message: hi, cron: null}]}",
        "lifecycle: {schedule: [{every: 1h, kind: remnider, message: hi}]}",
        "lifecycle: {schedule: [{every: 1h, max_runs: 0, message: hi}]}",
        "lifecycle: {idle_triggers: [{every: 1h, after_secs: 5, message: hi}]}",
        "scheduler: {timezon: UTC}",
        "scheduler: {auto_accept: [{kind: reminder}]}",
    ],
)
def test_the_schema_catches_a_mistake(text):
    assert complaints(text)


def test_the_schema_allows_nulls_and_the_keys_of_others():
    assert complaints("{model: x, scheduler: null, lifecycle: {restart: 1, schedule: [{every: 60, at: null}]}}") == []
