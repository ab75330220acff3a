#!/usr/bin/env bash
# A real one-node Kubernetes without Docker, sealed in its own network, mount, PID and cgroup
# namespaces, with no route out. STATE is the folder that holds everything about the node.
#
#   node.sh check STATE                      say why no node can start here, if so
#   node.sh up STATE TOOLS PYTHON PAUSE_TAR  start it; TOOLS has the servers, PYTHON runs the enforcer
#   node.sh status STATE                     succeed if it is ready, and otherwise say why not
#   node.sh in STATE CMD...                  run a command in its network
#   node.sh ctr STATE ARG...                 talk to its containerd
#   node.sh down STATE                       stop it and remove what it left behind
set -euo pipefail

script=$(realpath "$0")
verb=$1
state=$(realpath -m "$2")
shift 2

controllers=(cpu cpuacct cpuset memory devices freezer blkio pids systemd)
node_ip=10.99.0.1
pod_network=10.244.0.0/22

fail() { echo "$*" >&2; exit 1; }

own_cgroup() { awk -F: -v c="$1" '$2 == c || $2 == "name=" c {print $3}' /proc/self/cgroup; }

# Pids are reused, but never with the same boot and start time. A zombie has no identity.
identity() {
  local stat fields
  stat=$(cat "/proc/$1/stat" 2>/dev/null) || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z ]] && echo "$1 ${fields[19]} $(</proc/sys/kernel/random/boot_id)"
}

# Prints the pid of the process that holds the namespaces, if it is still the one that `up` started.
holder() {
  local recorded
  recorded=$(cat "$state/holder" 2>/dev/null) || return 1
  [[ -n $recorded && $(identity "${recorded%% *}") == "$recorded" ]] && echo "${recorded%% *}"
}

is_ready() { [[ -e $state/run/ready ]] && holder >/dev/null; }

lock() { mkdir -p "$state"; exec 9>"$state/lock"; flock 9; }

check() {
  ((EUID == 0)) || fail "the native node needs root"
  for c in "${controllers[@]}"; do
    [[ -n $(own_cgroup "$c") && -w /sys/fs/cgroup/$c ]] ||
      fail "the native node needs cgroup v1, with a writable hierarchy for $c alone"
  done
  unshare --net --mount --pid --fork true 2>/dev/null ||
    fail "the native node needs permission to create namespaces"
}

status() {
  is_ready && return
  [[ -d $state/run ]] || fail "the node is down"
  holder >/dev/null && fail "the node is still starting"
  tail -n 20 "$state/run/log/init" >&2
  fail "the node has stopped; its logs are in $state/run/log"
}

# Two kubelets that share /kubepods kill each other's pods, so the node gets cgroups of its own.
create_cgroups() {
  local name parent
  name=test-node-$(</proc/sys/kernel/random/uuid)
  for c in "${controllers[@]}"; do
    parent=/sys/fs/cgroup/$c$(own_cgroup "$c")
    echo "$parent/$name" >>"$state/cgroups"
    mkdir "$parent/$name"
    # By default, all its servers and pods together would get as much CPU as one busy process.
    if [[ $c == cpu ]]; then echo 4096 >"$parent/$name/cpu.shares"; fi
    if [[ $c == cpuset ]]; then
      for f in cpus mems; do cat "$parent/cpuset.$f" >"$parent/$name/cpuset.$f"; done
    fi
  done
}

# A cgroup stays busy until its last process is gone, so this also waits for the node to end.
remove_cgroups() {
  [[ -e $state/cgroups ]] || return 0
  local deadline=$((SECONDS + 30))
  while read -r dir; do
    until [[ ! -d $dir ]] || find "$dir" -depth -type d -exec rmdir {} + 2>/dev/null; do
      ((SECONDS < deadline)) || fail "$dir still has processes"
      sleep 0.1
    done
  done <"$state/cgroups"
}

clean() {
  local pid
  # This ends the PID namespace, and every server and pod with it.
  if pid=$(holder); then kill -KILL "$pid"; fi
  remove_cgroups
  rm -f "$state"/{holder,cgroups}
  [[ -d $state/run ]] || return 0
  # Deleting the unpacked images can take minutes, so that goes on in the background.
  mv "$state/run" "$(mktemp -d "$state/removed-XXXXXX")"
  setsid rm -rf "${state:?}"/removed-* </dev/null &>/dev/null 9>&- &
}

up() {
  lock
  is_ready && return
  clean
  mkdir -p "$state"/run/{log,cni}
  create_cgroups
  (
    pid=$BASHPID
    identity "$pid" >"$state/holder"
    while read -r dir; do echo "$pid" >"$dir/cgroup.procs"; done <"$state/cgroups"
    exec env -i PATH="$1:/usr/sbin:/usr/bin:/sbin:/bin" HOME="$state/run" \
      setsid unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc \
      bash "$script" init "$state" "$2" "$3"
  ) >"$state/run/log/init" 2>&1 </dev/null 9>&- &
  local deadline=$((SECONDS + 180))
  while [[ ! -e $state/run/ready ]] && kill -0 $! 2>/dev/null; do
    ((SECONDS < deadline)) || fail "the node did not become ready; its logs are in $state/run/log"
    sleep 0.2
  done
  status
}

down() { lock; clean; }

enter() {
  status
  exec nsenter --target "$(pgrep --parent "$(holder)")" "$@"
}

# Everything from here to the dispatch runs inside the node's namespaces.

isolate() {
  hostname node1
  mount --make-rprivate /
  mount --make-rshared /
  for dir in /run /var/lib/cni /var/lib/kubelet /var/log/pods /var/log/containers; do
    mkdir -p $dir
    mount -t tmpfs tmpfs $dir
  done
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  for c in "${controllers[@]}"; do
    mkdir "/sys/fs/cgroup/$c"
    mount -t cgroup -o "${c/systemd/none,name=systemd}" cgroup "/sys/fs/cgroup/$c"
  done
  # The kubelet sets these host-wide. Plain files over them keep the host as it was.
  for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${pair#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${pair%=*}"
  done
}

create_network() {
  sysctl -qw net.ipv4.ip_forward=1
  # The enforcer filters IPv4 only, and a link-local address would be a way around it.
  sysctl -qew net.ipv6.conf.default.disable_ipv6=1
  ip link set lo up
  ip link add node0 type bridge
  ip addr add $node_ip/24 dev node0
  ip link set node0 up
  ip route add default dev node0 # Leads nowhere, but Service addresses need some route.
}

create_credentials() {
  openssl genrsa -out sa.key 2048
  openssl req -x509 -newkey rsa:2048 -nodes -keyout api.key -out api.crt -days 365 -subj /CN=api \
    -addext "subjectAltName=IP:$node_ip,IP:10.96.0.1,DNS:kubernetes.default.svc"
  token=$(openssl rand -hex 16)
  echo "$token,admin,1,system:masters" >tokens.csv
  kubectl config set-cluster test --server=https://$node_ip:6443 \
    --certificate-authority=api.crt --embed-certs
  kubectl config set-credentials admin --token="$token"
  kubectl config set-context test --cluster=test --user=admin
  kubectl config use-context test
}

configure() {
  cat >cni/10.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local",
 "ranges": [[{"subnet": "$pod_network"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
  cat >containerd.toml <<END
version = 2
root = "$PWD/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
restrict_oom_score_adj = true  # works without CAP_SYS_RESOURCE
disable_apparmor = true
disable_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "$PWD/cni"
END
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failSwapOn: false
oomScoreAdj: 0
maxPods: 250
podPidsLimit: 512
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
clusterDNS: [$node_ip]
clusterDomain: cluster.local
resolvConf: ""
featureGates: {KubeletInUserNamespace: true}  # tolerates a refused rlimit
END
  cat >Corefile <<END
.:53 {
  kubernetes cluster.local {
    kubeconfig $KUBECONFIG test
  }
}
END
}

start() { "$@" >"log/$1" 2>&1 & }

await() { until "$@" >/dev/null 2>&1; do sleep 0.2; done; }

init() {
  local python=$1 pause_tar=$2
  export KUBECONFIG=$state/run/kubeconfig
  export GOGC=300 # The servers collect garbage less often: the tests are short of CPU, not memory.
  cd "$state/run"
  isolate
  create_network
  { create_credentials; configure; } >log/configure 2>&1

  start etcd --data-dir /run/etcd
  start containerd --config containerd.toml
  start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=$node_ip \
    --tls-cert-file=api.crt --tls-private-key-file=api.key --token-auth-file=tokens.csv \
    --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/16 \
    --service-account-key-file=sa.key --service-account-signing-key-file=sa.key \
    --service-account-issuer=https://kubernetes.default.svc \
    --kubelet-preferred-address-types=InternalIP
  await kubectl get --raw /readyz
  ctr --namespace k8s.io images import "$pause_tar" >/dev/null

  start kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 \
    --service-account-private-key-file=sa.key --root-ca-file=api.crt
  start kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
  start kubelet --config=kubelet.yaml --kubeconfig="$KUBECONFIG" --node-ip=$node_ip \
    --root-dir="$PWD/kubelet" --cert-dir="$PWD"
  start kube-proxy --kubeconfig="$KUBECONFIG" --proxy-mode=nftables --cluster-cidr=$pod_network \
    --conntrack-max-per-core=0 --oom-score-adj=0
  start coredns -conf Corefile
  (
    await kubectl wait --for=condition=Ready node/node1
    await kubectl get serviceaccount default
    await nft list table ip network_policy
    touch ready
  ) &

  # The node ends when the enforcer does, so that no test runs against stale rules.
  PYTHONPATH=${script%/tests/cluster/*} "$python" -B -m tests.cluster.enforcer \
    https://$node_ip:6443 api.crt <<<"$token"
}

case $verb in
  check | up | status | down | init) "$verb" "$@" ;;
  in) enter --net -- "$@" ;;
  ctr) enter --net --mount --pid -- ctr --namespace k8s.io "$@" ;;
  *) fail "unknown verb: $verb" ;;
esac
