"""The agent's tools, called as a model calls them."""

import json

import jsonschema

from mur_sched.actions.agent.toolbox import Toolbox


class Model:
    """Calls tools by name, and gets what a model would."""

    def __init__(self, agent, **options):
        self.world, self.toolbox = agent.world, Toolbox(agent.side, **options)

    def __call__(self, tool, arguments=None, **more):
        answer = self.world.call(self.toolbox.call(tool, {**(arguments or {}), **more}))
        assert not answer.is_error, answer.text
        return json.loads(answer.text)

    def refused(self, tool, arguments=None, **more):
        answer = self.world.call(self.toolbox.call(tool, {**(arguments or {}), **more}))
        assert answer.is_error, answer.text
        example = answer.data["valid_example"]
        jsonschema.validate(example["arguments"], self.toolbox.tools()[example["tool"]].schema)
        return answer.data["error"]

    def ids(self, tool, key):
        return [each["id"] for each in self(tool)[key]]
