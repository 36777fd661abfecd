# shellcheck shell=sh
# The processes of pods, of containerd's shims, and of every job but this one.
list_processes() {
	root=$(systemctl show --property ControlGroup --value init.scope)
	grep -slE ":${root%/init.scope}/(kubepods|system\.slice/(containerd\.service|kubelet\.service|hawser-job-(install|configure|bootstrap)-))" \
		/proc/[0-9]*/cgroup | cut -d / -f 3 | while read -r process; do
		grep -qs '^State:.Z' "/proc/$process/status" || echo "$process"
	done
}

kill_processes() {
	tries=0
	while processes=$(list_processes) && [ -n "$processes" ]; do
		if [ $((tries += 1)) -gt 150 ]; then
			echo "These processes do not end: $(echo "$processes" | xargs)"
			return 1
		fi
		# shellcheck disable=SC2086 # One word for each process.
		kill -KILL $processes 2>/dev/null || :
		sleep 0.2
	done
}

stop_node() {
	# Jobs go first, or a kubeadm that is still running would start kubelet again.
	systemctl kill --signal KILL 'hawser-job-install-*' 'hawser-job-configure-*' 'hawser-job-bootstrap-*' 2>/dev/null || :
	for unit in kubelet.service containerd.service; do
		if [ -e "/etc/systemd/system/$unit" ]; then systemctl disable --quiet --now "$unit"; fi
	done
	kill_processes
	# A slice that goes with its parent counts as an error.
	systemctl stop 'kubepods*.slice' 2>/dev/null || :
}
