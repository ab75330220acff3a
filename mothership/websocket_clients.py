"""Opens WebSockets, for the Python client and for the broker's links to sandboxes."""

from websockets.asyncio.client import connect


class ConnectWithoutRedirects(connect):
    """Opens a WebSocket, and fails on a redirect instead of following it.

    A user's token is meant for one address only, and a sandbox must not be able to send the broker
    elsewhere.
    """

    def process_redirect(self, exc: Exception) -> Exception:
        return exc
