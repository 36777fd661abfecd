# shellcheck shell=sh
systemctl daemon-reload
# kubelet waits for its configuration, and kubeadm starts it.
systemctl enable --quiet containerd.service kubelet.service
if ! systemctl restart containerd.service || ! ctr plugins list | grep -qE '^io.containerd.grpc.v1 +cri .* ok *$'; then
	journalctl --no-pager --output cat --lines 200 --unit containerd.service | grep -v level=info | tail -n 10
	echo "containerd did not start its CRI service."
	exit 1
fi
