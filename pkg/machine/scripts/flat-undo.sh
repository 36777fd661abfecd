# shellcheck shell=sh
for unit in hawser-network.timer hawser-network.service; do
	if [ -e "/etc/systemd/system/$unit" ]; then systemctl disable --quiet --now "$unit"; fi
done
if [ -s "$HAWSER_STEP_DIR/before" ]; then
	read -r link pods proxy_arp proxy_delay <"$HAWSER_STEP_DIR/before"
	if [ -e "/sys/class/net/$link" ]; then
		ip route flush exact "$pods" dev "$link"
		echo "$proxy_arp" >"/proc/sys/net/ipv4/conf/$link/proxy_arp"
		echo "$proxy_delay" >"/proc/sys/net/ipv4/neigh/$link/proxy_delay"
	fi
fi
