# shellcheck shell=sh
left=$(
	list_processes | sed 's/^/process /'
	list_inner_mounts | sed 's/^/mount /'
	each_new_path print | sed 's/^/path /'
	for kind in chains tables links namespaces ports; do added "$kind" | sed "s/^/${kind%s} /"; done
)
if [ -n "$left" ]; then
	echo "Left on the host:"
	echo "$left"
	exit 1
fi
