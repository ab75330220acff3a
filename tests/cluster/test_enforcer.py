"""Real connections under real policies. Each test needs one to succeed and another to fail."""

import json
import socket
import time
import uuid

import pytest

from tests.cluster.installing import NAMESPACE, installed_values
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import Cluster, NativeCluster
from tests.cluster.waiting import PATIENCE_SECONDS

pytestmark = [pytest.mark.cluster, pytest.mark.independent]

HTTP, ADMIN = 8000, 8001
PORTS = {"http": HTTP, "admin": ADMIN}
ROLES = ("server", "friend", "stranger")
SERVE = f"python -m http.server {ADMIN} & exec python -m http.server {HTTP}"

# Only silence counts as blocked: a refusal would mean that the server is missing.
CONNECT = """
import socket, sys
try:
    socket.create_connection((sys.argv[1], int(sys.argv[2])), timeout=1)
    print("open")
except TimeoutError:
    print("blocked")
except OSError as error:
    print(error)
"""


def role(name):
    return {"matchLabels": {"role": name}}


class Namespace:
    """A pod for each role, and a Service in front of the server."""

    def __init__(self, cluster: Cluster):
        self.name = f"enforcer-test-{uuid.uuid4().hex[:8]}"
        self.kubectl = Kubectl(cluster, self.name)

    def create(self, api_version, kind, metadata, spec):
        manifest = {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
        self.kubectl("create", "--filename=-", stdin=json.dumps(manifest))

    def populate(self, image):
        container = {
            "name": "probe",
            "image": image,
            "command": ["sh", "-c", SERVE],
            "resources": {"requests": {"cpu": "10m"}},
            "ports": [{"name": name, "containerPort": port} for name, port in PORTS.items()],
            "readinessProbe": {"tcpSocket": {"port": HTTP}, "periodSeconds": 1},
        }
        self.kubectl("wait", "--for=create", "serviceaccount/default")
        for name in ROLES:
            spec = {"containers": [container], "terminationGracePeriodSeconds": 1}
            self.create("v1", "Pod", {"name": name, "labels": {"role": name}}, spec)
        ports = [{"name": name, "port": port} for name, port in PORTS.items()]
        service = {"selector": {"role": "server"}, "ports": ports}
        self.create("v1", "Service", {"name": "server"}, service)
        self.kubectl("wait", "--for=condition=Ready", "pods", "--all", "--timeout=120s")

    def add_policy(self, **spec):
        self.create("networking.k8s.io/v1", "NetworkPolicy", {"generateName": "policy-"}, spec)

    def read(self, resource, field):
        return self.kubectl("get", resource, f"--output=jsonpath={{{field}}}")

    def expect(self, outcome, client, address, port=HTTP):
        """Waits for the outcome, because a policy takes effect some time after it is stored."""
        command = ("exec", client, "--", "python", "-Sc", CONNECT, address, str(port))
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (seen := self.kubectl(*command)) != outcome:
            assert time.monotonic() < deadline, f"{client} to {address}:{port}: {seen}"


@pytest.fixture(scope="module")
def populated(cluster):
    image = installed_values(Kubectl(cluster, NAMESPACE))["image"]  # Any with Python will do.
    namespace = Namespace(cluster)
    namespace.kubectl("create", "namespace", namespace.name)
    try:
        namespace.populate(image)
        yield namespace
    finally:
        namespace.kubectl("delete", "namespace", namespace.name, "--wait=false")


@pytest.fixture
def namespace(populated):
    yield populated
    populated.kubectl("delete", "networkpolicies", "--all")


@pytest.fixture
def server(namespace):
    address = namespace.read("pod/server", ".status.podIP")
    namespace.expect("open", "stranger", address)
    return address


@pytest.fixture(params=["directly", "through a Service"])
def route(request, namespace, server):
    if request.param == "directly":
        return server
    address = namespace.read("service/server", ".spec.clusterIP")
    namespace.expect("open", "stranger", address)
    return address


@pytest.fixture
def native(cluster):
    if not isinstance(cluster, NativeCluster):
        pytest.skip("only the native node runs the enforcer")
    return cluster


def test_ingress_admits_only_the_named_peer(namespace, route):
    rule = {"from": [{"podSelector": role("friend")}]}
    namespace.add_policy(podSelector=role("server"), ingress=[rule])
    namespace.expect("blocked", "stranger", route)
    namespace.expect("open", "friend", route)


def test_egress_reaches_only_the_named_port_and_hears_its_replies(namespace, route):
    rule = {"to": [{"podSelector": role("server")}], "ports": [{"port": "http"}]}
    namespace.add_policy(podSelector=role("stranger"), egress=[rule])
    namespace.expect("blocked", "stranger", route, ADMIN)
    namespace.expect("open", "stranger", route, HTTP)


def test_removing_the_policy_reopens_the_pod(namespace, server):
    namespace.add_policy(podSelector=role("server"))
    namespace.expect("blocked", "stranger", server)
    namespace.kubectl("delete", "networkpolicies", "--all")
    namespace.expect("open", "stranger", server)


def test_rules_follow_a_change_of_labels(namespace, server):
    trusted = {"matchLabels": {"trusted": "yes"}}
    rule = {"from": [{"namespaceSelector": trusted, "podSelector": trusted}]}
    namespace.add_policy(podSelector=role("server"), ingress=[rule])
    namespace.kubectl("label", "pod", "friend", "trusted=yes")
    namespace.expect("blocked", "friend", server)
    namespace.kubectl("label", "namespace", namespace.name, "trusted=yes")
    namespace.expect("open", "friend", server)
    namespace.kubectl("label", "pod", "friend", "trusted-")
    namespace.expect("blocked", "friend", server)


def test_address_blocks_and_port_ranges(native, namespace, server):
    friend = namespace.read("pod/friend", ".status.podIP")
    block = {"cidr": "0.0.0.0/0", "except": [f"{friend}/32"]}
    rule = {
        "to": [{"ipBlock": block}, {"podSelector": role("server")}],
        "ports": [{"port": HTTP - 10, "endPort": HTTP}, {"protocol": "UDP"}, {"protocol": "SCTP"}],
    }
    namespace.add_policy(podSelector=role("stranger"), egress=[rule])
    namespace.expect("blocked", "stranger", friend, HTTP)
    namespace.expect("blocked", "stranger", server, ADMIN)
    namespace.expect("open", "stranger", server, HTTP)


def test_egress_rules_cover_the_node(native, namespace):
    node = namespace.read("pod/stranger", ".status.hostIP")
    with socket.create_server((node, 0)) as listener:
        port = listener.getsockname()[1]
        namespace.add_policy(podSelector=role("stranger"), policyTypes=["Egress"])
        namespace.expect("blocked", "stranger", node, port)
        namespace.expect("open", "friend", node, port)


def test_the_node_reaches_an_isolated_pod(native, namespace, route):
    namespace.add_policy(podSelector=role("server"), policyTypes=["Ingress", "Egress"])
    namespace.expect("blocked", "stranger", route)
    with socket.create_connection((route, HTTP), timeout=5) as connection:
        connection.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
        assert connection.recv(1024).startswith(b"HTTP/1.0 200")


@pytest.mark.disrupts_cluster
def test_enforcement_stays_off_until_it_is_switched_on(native, namespace, server):
    namespace.add_policy(podSelector=role("server"))
    namespace.expect("blocked", "stranger", server)
    native.set_enforcement(False)
    try:
        namespace.add_policy(podSelector=role("stranger"), policyTypes=["Egress"])
        namespace.expect("open", "stranger", server)
    finally:
        native.set_enforcement(True)
    namespace.expect("blocked", "stranger", server)
