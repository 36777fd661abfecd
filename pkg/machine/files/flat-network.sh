# shellcheck shell=sh disable=SC2154 # Hawser sets $address and $pods above.
# Every pod address counts as on the uplink's segment, and each host answers ARP for its own pods.
link=$(ip -o address show to "$address" | awk '{ print $2; exit }')
if [ -z "$link" ]; then
	echo "No interface has the node address $address." >&2
	exit 1
fi
ip route replace "$pods" dev "$link" scope link src "$address"
echo 1 >"/proc/sys/net/ipv4/conf/$link/proxy_arp"
echo 0 >"/proc/sys/net/ipv4/neigh/$link/proxy_delay"

# rule TABLE CHAIN RULE...
rule() {
	table=$1
	shift
	iptables --wait -t "$table" -C "$@" 2>/dev/null || iptables --wait -t "$table" -A "$@"
}

iptables --wait -t nat -N HAWSER-MASQUERADE 2>/dev/null || :
rule nat HAWSER-MASQUERADE -s "$pods" ! -d "$pods" -j MASQUERADE
rule nat POSTROUTING -j HAWSER-MASQUERADE

iptables --wait -t filter -N HAWSER-FORWARD 2>/dev/null || :
rule filter HAWSER-FORWARD -s "$pods" -j ACCEPT
rule filter HAWSER-FORWARD -d "$pods" -j ACCEPT
rule filter FORWARD -j HAWSER-FORWARD
