# shellcheck shell=sh disable=SC2154 # The caller sets $journal.
# Prints one "name value" line for each fact. It changes nothing.
fact() { printf '%s %s\n' "$1" "$2"; }
have() { command -v "$1" >/dev/null 2>&1; }

fact hostname "$(uname -n)"
fact kernel "$(uname -r)"
fact machine "$(uname -m)"
fact os "$(sed -n 's/^PRETTY_NAME=//p' /etc/os-release /usr/lib/os-release 2>/dev/null | head -n 1 | tr -d "\"'")"
fact cpus "$(nproc 2>/dev/null || echo 0)"
fact memory-kib "$(sed -n 's/^MemTotal: *\([0-9]*\).*/\1/p' /proc/meminfo)"
if [ -d /run/systemd/system ]; then fact systemd yes; fi
if systemd-detect-virt --quiet --container 2>/dev/null; then fact container yes; fi
for program in awk base64 find flock ip iptables mount sha256sum systemd-run timeout; do
	have "$program" || fact missing "$program"
done

if have ip; then
	ip -o address show scope global | while read -r _ link _ address rest; do
		case $rest in peer*) address=$address/$(echo "$rest" | sed 's|^[^/]*/\([0-9]*\).*|\1|') ;; esac
		fact address "$address $link $(cat "/sys/class/net/$link/mtu" 2>/dev/null || echo 1500)"
	done
	# A documentation address follows the default route. No packet is sent.
	fact default-source "$(ip -o route get 203.0.113.1 2>/dev/null | sed -n 's/.* src \([^ ]*\).*/\1/p')"
fi

if [ -e "$journal" ]; then
	fact journal-format "$(cat "$journal/format" 2>/dev/null || echo none)"
	fact claim "$(cat "$journal/claim" 2>/dev/null || :)"
	fact owner "$(cat "$journal/owner" 2>/dev/null || :)"
fi

# Programs in other containers are their guests' business.
own_namespace=$(readlink /proc/self/ns/pid)
grep -sxE 'kubelet|kubelite|k3s.*|rke2|k0s|containerd|dockerd|crio' /proc/[0-9]*/comm /dev/null | while IFS=: read -r file name; do
	[ "$(readlink "${file%comm}ns/pid")" = "$own_namespace" ] || continue
	case $name in
	containerd | dockerd | crio) fact runtime "$name is running" ;;
	*) fact kubernetes "$name is running" ;;
	esac
done
for path in /etc/kubernetes/kubelet.conf /etc/kubernetes/admin.conf /etc/kubernetes/pki/ca.crt /etc/kubernetes/manifests/* \
	/var/lib/kubelet/config.yaml /var/lib/etcd/member /var/lib/rancher/k3s/agent /var/lib/rancher/rke2/agent /var/lib/k0s/pki; do
	if [ -e "$path" ]; then fact kubernetes "$path exists"; fi
done
units() { systemctl list-unit-files --no-legend "$@" 2>/dev/null | cut -d ' ' -f 1; }
for unit in $(units kubelet.service 'k3s*.service' 'rke2-*.service' 'k0s*.service' 'snap.microk8s.*kubelite.service'); do
	fact kubernetes "$unit is installed"
done
for unit in $(units containerd.service docker.service crio.service); do
	fact runtime "$unit is installed"
done
for path in /var/lib/containerd/io.containerd.*; do
	if [ -e "$path" ]; then fact runtime "/var/lib/containerd holds data"; fi
done
# Cleaning could not tell its chains and namespaces from those of pods.
for path in /etc/cni/net.d/*podman*; do
	if [ -e "$path" ] && have podman; then fact runtime "Podman is set up to use CNI"; fi
done
for path in /etc/cni/net.d/*.conf /etc/cni/net.d/*.conflist /etc/cni/net.d/*.json; do
	if [ -e "$path" ]; then fact cni-config yes; fi
done
