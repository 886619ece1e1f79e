"""The real `llm` program as the runner, against a scripted model."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.harness import COMMAND
from tests.support.programs import Island


@pytest.fixture
def island(tmp_path):
    if not shutil.which("llm", path=Path(COMMAND).parent):
        pytest.skip("llm is not installed")
    island = Island(tmp_path)
    model = {"model_id": "scripted", "model_name": "scripted", "api_base": f"{island.url}/v1", "can_stream": False}
    island.env["LLM_USER_PATH"] = str(island.user / "llm")
    island.write("llm/extra-openai-models.yaml", json.dumps([model]))
    island.write("llm/default_model.txt", "scripted")
    island("agent", "create", "mur", "--runner", "llm")
    yield island
    island.close()


def conversation(island):
    return [message["content"].strip() for message in json.loads(island.heard())["messages"]]


def test_accepted_turn_continues_the_main_conversation_even_after_llm_loses_it(island):
    island.script("Noted.", "It is 藍色 💊")
    assert island("agent", "send", "mur", "My pill is blue.").stdout.strip() == "Noted."
    request = ["--in", "1h", "--kind", "turn", "--conversation", "main", "--message", "Which pill?"]
    entry = island.json("remind", "mur", *request, "--asked-for", "ask me about my pill")["id"]
    island("schedule", "accept", "mur", entry)

    run = island.json("schedule", "fire", "mur", entry)

    assert (run["outcome"], run["output"]) == ("ok", "It is 藍色 💊")
    said, answered, asked = conversation(island)
    assert (said, answered) == ("My pill is blue.", "Noted.")
    assert asked.startswith("[This is a scheduled message")
    assert asked.endswith("Which pill?")

    (island.user / "llm" / "logs.db").unlink()
    assert island.json("schedule", "fire", "mur", entry)["outcome"] == "ok"
    assert len(conversation(island)) == 1
    assert "no longer has the conversation `main`" in island.notices()[-1]


def test_error_from_the_model_fails_the_turn_and_the_notice_carries_the_message(island):
    island.script({"error": "out of credit"})
    island("schedule", "add", "mur", "--every", "1h", "--message", "Take your pill")

    assert island.json("schedule", "fire", "mur", "0", status=None)["outcome"] == "failed"

    (notice,) = island.notices()
    assert "out of credit" in notice
    assert "Take your pill" in notice
