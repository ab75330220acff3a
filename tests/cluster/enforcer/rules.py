"""Turns Pods, Namespaces and NetworkPolicies into rules about addresses and ports. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import IPv4Network

from tests.cluster.enforcer.pods import Pod, addressed_pods
from tests.cluster.enforcer.policies import Labels, Manifest, Peer, Policy, Port, Protocol

Networks = Sequence[IPv4Network]

ANYWHERE = (IPv4Network("0.0.0.0/0"),)
ALL_PORTS = range(65536)


@dataclass(frozen=True)
class Allowance:
    sources: Networks
    destinations: Networks
    protocol: Protocol | None = None
    """None stands for every protocol, including those without ports."""
    ports: range = ALL_PORTS


@dataclass
class Direction:
    """An isolated pod's connections in this direction are dropped unless an allowance fits."""

    isolated: list[IPv4Network] = field(default_factory=list)
    allowances: list[Allowance] = field(default_factory=list)


@dataclass(frozen=True)
class Rules:
    """A connection must pass both its source's egress and its destination's ingress."""

    ingress: Direction = field(default_factory=Direction)
    egress: Direction = field(default_factory=Direction)


def compute_rules(
    pods: Iterable[Manifest], namespaces: Iterable[Manifest], policies: Iterable[Manifest]
) -> Rules:
    network = _PodNetwork(
        addressed_pods(pods),
        {each["metadata"]["name"]: each["metadata"].get("labels", {}) for each in namespaces},
    )
    rules = Rules()
    for policy in map(Policy.parse, policies):
        selected = network.peer(Peer(podSelector=policy.pod_selector), policy.namespace)
        if policy.covers_ingress:
            rules.ingress.isolated += selected
            for inbound in policy.ingress:
                sources = network.peers(inbound.peers, policy.namespace)
                rules.ingress.allowances += network.allow(sources, selected, inbound.ports)
        if policy.covers_egress:
            rules.egress.isolated += selected
            for outbound in policy.egress:
                destinations = network.peers(outbound.peers, policy.namespace)
                rules.egress.allowances += network.allow(selected, destinations, outbound.ports)
    return rules


@dataclass(frozen=True)
class _PodNetwork:
    pods: Sequence[Pod]
    namespace_labels: Mapping[str, Labels]

    @cached_property
    def _by_label(self) -> Mapping[tuple[str, str], Sequence[Pod]]:
        """A benchmark has thousands of pods, and a policy for each."""
        index = defaultdict(list)
        for pod in self.pods:
            for label in pod.labels.items():
                index[label].append(pod)
        return index

    def peers(self, peers: Sequence[Peer], home: str) -> Networks:
        if not peers:
            return ANYWHERE
        return [network for peer in peers for network in self.peer(peer, home)]

    def peer(self, peer: Peer, home: str) -> Networks:
        if peer.ip_block is not None:
            return peer.ip_block.networks()
        namespaces = {home}
        selector = peer.namespace_selector
        if selector is not None:
            namespaces = {n for n, ls in self.namespace_labels.items() if selector.matches(ls)}
        having = (self._by_label.get(label, ()) for label in peer.pod_selector.match_labels.items())
        return [
            pod.address
            for pod in min(having, key=len, default=self.pods)
            if pod.namespace in namespaces and peer.pod_selector.matches(pod.labels)
        ]

    def allow(
        self, sources: Networks, destinations: Networks, ports: Sequence[Port]
    ) -> Iterator[Allowance]:
        if not sources or not destinations:
            return
        if not ports:
            yield Allowance(sources, destinations)
        for port in ports:
            for reached, numbers in self._resolve(port, destinations):
                yield Allowance(sources, reached, port.protocol, numbers)

    def _resolve(self, port: Port, destinations: Networks) -> Iterator[tuple[Networks, range]]:
        match port.port:
            case None:
                yield destinations, ALL_PORTS
            case int(first):
                yield destinations, range(first, (port.end_port or first) + 1)
            case str(name):
                # Each destination may give the name a different number.
                for pod in self.pods:
                    number = pod.named_ports.get((name, port.protocol))
                    if number and any(pod.address.subnet_of(each) for each in destinations):
                        yield [pod.address], range(number, number + 1)
