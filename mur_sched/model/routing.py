"""Which channels an agent's results and notices go to, besides the inbox."""

from mur_sched.model.destinations import AGENT_PREFIX, labels
from mur_sched.model.entry import Routing
from mur_sched.model.settings import Settings


class Router:
    """An entry's own choice comes first, then the profile's, then the home's `default_channels`."""

    def __init__(self, settings: Settings, default_channels: tuple[str, ...]) -> None:
        self.result_channels = labels(settings.on_task_complete) or default_channels
        self._notice_channels = labels(settings.on_error) or ()

    @property
    def own_channels(self) -> tuple[str, ...]:
        """Where results and notices go anyway, so that a proposal needs no power to name them."""
        return (*self.result_channels, *self._notice_channels)

    def for_results(self, routing: Routing) -> tuple[str, ...]:
        channels = self.result_channels if routing.deliver is None else routing.deliver
        if routing.sends_to and AGENT_PREFIX + routing.sends_to not in channels:
            return (*channels, AGENT_PREFIX + routing.sends_to)
        return channels

    def for_notices(self, routing: Routing) -> tuple[str, ...]:
        """Where nothing says otherwise, they go wherever results go, other agents aside."""
        if routing.on_error is not None:
            return routing.on_error
        if self._notice_channels:
            return self._notice_channels
        return tuple(name for name in routing.deliver or self.result_channels if not name.startswith(AGENT_PREFIX))
