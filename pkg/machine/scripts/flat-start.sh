# shellcheck shell=sh disable=SC2154 # The caller sets $link and $pods.
if [ ! -e "$HAWSER_STEP_DIR/before" ]; then
	echo "$link $pods $(cat "/proc/sys/net/ipv4/conf/$link/proxy_arp") $(cat "/proc/sys/net/ipv4/neigh/$link/proxy_delay")" \
		>"$HAWSER_STEP_DIR/before"
fi
systemctl daemon-reload
if ! systemctl start hawser-network.service; then
	journalctl --no-pager --output cat --lines 10 --unit hawser-network.service
	exit 1
fi
systemctl enable --quiet hawser-network.service
systemctl enable --quiet --now hawser-network.timer
