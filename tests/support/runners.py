"""Python runners whose replies a test chooses."""

import asyncio


class Replies:
    """A Python runner that answers from a list, raising whatever in it is an exception."""

    def __init__(self, world, *replies):
        self.replies, self.requests = list(replies), []
        world.use_runner(self)

    async def __call__(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, BaseException):
            raise reply
        return reply


class Held:
    """A Python runner whose turns last until the test lets them go."""

    def __init__(self, world):
        self.started, self.release = [], asyncio.Event()
        world.use_runner(self)

    async def __call__(self, request):
        self.started.append(request.message)
        await self.release.wait()
        return request.message
