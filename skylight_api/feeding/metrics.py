"""A feed's Prometheus metrics. docs/operators/operations.md lists them."""

from prometheus_client import CollectorRegistry, Counter, Gauge, start_http_server

from skylight_api.errors import SetupError


class Metrics:
    def __init__(self, feed: str) -> None:
        self.registry = CollectorRegistry()

        def counter(name: str, meaning: str) -> Counter:
            made = Counter(f"mothership_feed_{name}", meaning, ["feed"], registry=self.registry)
            return made.labels(feed)

        def gauge(name: str, meaning: str) -> Gauge:
            made = Gauge(f"mothership_feed_{name}", meaning, ["feed"], registry=self.registry)
            return made.labels(feed)

        self.connected = gauge("connected", "1 while the feed has a connection")
        self.lag = gauge("lag_seconds", "The age of the newest message that is stored")
        self.backlog = gauge("backlog_bytes", "What has arrived, and is not decoded yet")
        self.connections = counter("connections", "Connections that were opened")
        self.rows = counter("rows", "Positions and vessels' details that were stored")
        self.unusable = counter("unusable", "Lines and messages that were left out")
        self.failures = counter("commit_failures", "Commits that the store refused")

    def serve(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        try:
            start_http_server(int(port), host.strip("[]") or "localhost", self.registry)
        except (ValueError, OverflowError, OSError) as error:
            raise SetupError(f"Metrics cannot be served at --metrics {address}: {error}") from None
