# shellcheck shell=sh
# remove_chains TOOL deletes the new chains and the jumps to them in one transaction, and touches no other rule.
remove_chains() {
	chains=$(added chains | sed -n "s/^$1 //p")
	[ -n "$chains" ] || return 0
	{
		echo "$chains"
		"$1-save"
	} | awk '
		/^[a-z]+ [A-Z]/ { ours[$1, $2]; flush[$1] = flush[$1] "-F " $2 "\n"; drop[$1] = drop[$1] "-X " $2 "\n" }
		/^\*/ { table = substr($1, 2); if (table in drop) print }
		/^-A / && !((table, $2) in ours) && $(NF - 1) ~ /^-[jg]$/ && (table, $NF) in ours { sub(/^-A/, "-D"); print }
		/^COMMIT/ && table in drop { print flush[table] drop[table] "COMMIT" }' | "$1-restore" --wait --noflush
}

remove_network() {
	for namespace in $(added namespaces); do ip netns delete "$namespace"; done
	for link in $(added links); do ip link delete "$link"; done
	for firewall in $(list_firewalls); do remove_chains "$firewall"; done
	added tables | while read -r _ family table; do nft delete table "$family" "$table"; done
}
