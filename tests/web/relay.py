"""A network between the browser and the broker, which a test can break."""

import asyncio
import contextlib
from urllib.parse import urlsplit


class Relay:
    def __init__(self, target):
        self.url = ""
        self.losing = None
        """`"requests"` or `"answers"`: the direction in which bytes vanish."""
        self.down = False
        self._target = urlsplit(target)
        self._writers = []
        self._tasks = []

    def cut(self):
        self.down = True
        for writer in self._writers:
            writer.transport.abort()

    def restore(self):
        self.down, self.losing = False, None

    async def _serve(self, reader, writer):
        self._tasks.append(asyncio.current_task())
        self._writers.append(writer)
        far_reader, far_writer = await asyncio.open_connection(
            self._target.hostname, self._target.port
        )
        self._writers.append(far_writer)
        if self.down:
            self.cut()
        await asyncio.gather(
            self._pass(reader, far_writer, "requests"), self._pass(far_reader, writer, "answers")
        )

    async def _pass(self, reader, writer, direction):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while data := await reader.read(65536):
                if self.losing != direction and not writer.is_closing():
                    writer.write(data)


@contextlib.asynccontextmanager
async def relay_to(target):
    relay = Relay(target)
    async with await asyncio.start_server(relay._serve, "127.0.0.1", 0) as server:
        relay.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield relay
        finally:
            server.close()
            relay.cut()
            await asyncio.gather(*relay._tasks)
