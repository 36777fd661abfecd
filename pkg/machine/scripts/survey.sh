# shellcheck shell=sh
# Lists the things that a node leaves behind. The baseline is the same lists, taken before the first change.
have() { command -v "$1" >/dev/null 2>&1; }

# Mount points stay escaped as the kernel writes them.
list_mounts() { cut -d ' ' -f 5 /proc/self/mountinfo; }

list_firewalls() {
	for family in iptables ip6tables; do
		if have "$family-nft-save" || have "$family-legacy-save"; then
			for tool in "$family-nft" "$family-legacy"; do
				if have "$tool-save"; then echo "$tool"; fi
			done
		elif have "$family-save"; then
			echo "$family"
		fi
	done
}

# "TOOL TABLE CHAIN" for the chains of kubelet, kube-proxy, the CNI plugins and Hawser.
list_chains() {
	for tool in $(list_firewalls); do
		"$tool-save" 2>/dev/null | awk -v tool="$tool" '
			/^\*/ { table = substr($1, 2) }
			/^:(KUBE|CNI|HAWSER)-/ { print tool, table, substr($1, 2) }'
	done
}

list_tables() {
	if have nft; then nft list tables 2>/dev/null | grep -E ' (kube-proxy|cni_hostport|cni_plugins_masquerade)$' || :; fi
}

list_links() {
	for link in hawser0 kube-ipvs0; do
		if [ -e "/sys/class/net/$link" ]; then echo "$link"; fi
	done
}

list_namespaces() {
	for namespace in /run/netns/cni-*; do
		if [ -e "$namespace" ]; then echo "${namespace##*/}"; fi
	done
}

# The ports of the API server, etcd, kubelet, kube-proxy, the controller manager and the scheduler.
list_ports() {
	for port in 6443 2379 2380 10250 10256 10257 10259; do
		if grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$port") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6; then echo "$port"; fi
	done
}
