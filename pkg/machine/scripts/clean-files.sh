# shellcheck shell=sh disable=SC2154 # The caller sets $journal.
baseline=$journal/baseline

# added KIND lists what the baseline lacks.
added() { "list_$1" | grep -Fxv -f "$baseline/$1" || :; }

unescape() { printf %b "$(printf %s "$1" | sed 's/\\/\\0/g')"; }

# The new mounts inside a node's folders, deepest first. A mount on one of the folders itself is the operator's disk.
list_inner_mounts() {
	added mounts | awk -v list="$baseline/folders" '
		BEGIN { while ((getline folder <list) > 0) { gsub(/ /, "\\040", folder); folders[folder "/"] } }
		{ for (folder in folders) if (index($0, folder) == 1) print }' | LC_ALL=C sort -r
}

unmount_all() {
	for _ in 1 2 3 4 5; do
		[ -n "$(list_inner_mounts)" ] || return 0
		list_inner_mounts | while read -r mount; do umount "$(unescape "$mount")" || :; done
		[ -z "$(list_inner_mounts)" ] || sleep 1
	done
	require_unmounted
}

require_unmounted() {
	[ -n "$(list_inner_mounts)" ] || return 0
	echo "Nothing was deleted, because these are still mounted:"
	list_inner_mounts
	return 1
}

is_mount() { list_mounts | grep -Fxq -- "$(printf %s "$1" | sed 's/ /\\040/g')"; }
was_there() { grep -Fxq -- "$1" "$baseline/paths"; }

# sweep ACTION FOLDER runs ACTION on each new entry. It looks inside old folders, but never inside a mount.
sweep() {
	for entry in "$2"/* "$2"/.[!.]* "$2"/..?*; do
		[ -e "$entry" ] || [ -L "$entry" ] || continue
		if was_there "$entry"; then
			if [ -d "$entry" ] && [ ! -L "$entry" ] && ! is_mount "$entry"; then sweep "$1" "$entry"; fi
		elif ! $new_disk || { [ "${entry##*/}" != lost+found ] && [ -n "$(find "$entry" -prune -newer "$journal/claim")" ]; }; then
			"$1" "$entry"
		fi
	done
}

# each_new_path ACTION. The baseline knows nothing of a disk that was mounted after it, so there age decides.
each_new_path() {
	while read -r folder; do
		[ -d "$folder" ] || continue
		new_disk=false
		if added mounts | grep -Fxq -- "$folder"; then new_disk=true; fi
		if was_there "$folder" || is_mount "$folder"; then sweep "$1" "$folder"; else "$1" "$folder"; fi
	done <"$baseline/folders"
}

remove_path() { rm -rf --one-file-system -- "$1"; }

erase() {
	require_unmounted
	each_new_path remove_path
}

restore_folders() {
	while read -r folder; do rmdir "$folder" 2>/dev/null || :; done <"$baseline/absent"
	while read -r mode folder; do
		if [ -e "$folder" ] && [ "$(stat -c %a "$folder")" != "$mode" ]; then chmod "$mode" "$folder"; fi
	done <"$baseline/modes"
}

undo_steps() {
	[ -e "$journal/ledger" ] || return 0
	for step in $(tac "$journal/ledger"); do
		folder=$journal/jobs/$step
		[ ! -e "$folder/undone" ] || continue
		echo "$step" >"$HAWSER_PROGRESS"
		HAWSER_STEP_DIR=$folder/data /bin/sh -eu "$folder/undo"
		: >"$folder/undone"
	done
	systemctl daemon-reload
	systemctl reset-failed kubelet.service containerd.service hawser-network.service 2>/dev/null || :
}
