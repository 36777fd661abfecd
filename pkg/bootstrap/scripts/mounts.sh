# shellcheck shell=sh disable=SC2154
# Follows lines.sh. Each numbered note holds what to undo: a mount point with the number of mounts that it had
# before, or a swap area.
mount_notes=$HAWSER_STEP_DIR/mounts-v1
mkdir -p "$mount_notes"
entry_number=0

mounts_at() { findmnt -rn -o TARGET -M "$1" | wc -l; }
reload_units() { if [ -d /run/systemd/system ]; then systemctl daemon-reload; fi; }
fstab_field() { printf %s "$1" | sed 's/\\/\\134/g; s/ /\\040/g; s/\t/\\011/g; s/^#/\\043/'; }

is_swapping() {
	area=$(findfs "$1" 2>/dev/null) || area=$1
	swapon --noheadings --raw --show=NAME | grep -qxF -- "$(readlink -m -- "$area")"
}

# Sets $source. As in cloud-init, a disk stands for its first partition if it has one.
choose_source() {
	source=$1
	[ -b "$1" ] && [ "$(lsblk -dn -o TYPE -- "$1")" = disk ] || return 0
	for suffix in -part1 p1 1; do
		# /dev/nvme0n11 is another disk, not a partition of /dev/nvme0n1.
		if [ -b "$1$suffix" ] && [ "$(lsblk -dn -o TYPE -- "$1$suffix")" = part ]; then source=$1$suffix; fi
	done
}

# add_mount SOURCE TARGET TYPE OPTIONS DUMP PASS. Only this entry is mounted: others in fstab are not ours to mount.
add_mount() {
	entry_number=$((entry_number + 1))
	note=$mount_notes/$entry_number
	choose_source "$1"
	printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$(fstab_field "$source")" "$(fstab_field "$2")" "$3" "$4" "$5" "$6" >"$note.fstab"
	listed=
	if [ "$3" != swap ] && [ -f /etc/fstab ]; then
		listed=$(TARGET=$(fstab_field "$2") awk '$1 !~ /^#/ && $2 == ENVIRON["TARGET"] { s = $1 } END { print s }' /etc/fstab)
		[ -z "$listed" ] || [ "$listed" = "$(fstab_field "$source")" ] ||
			fail "/etc/fstab already mounts $listed on $2: remove that line, or the entry under mounts"
	fi
	if [ "$3" = swap ]; then
		is_swapping "$source" || printf '%s\n' "$source" >"$note.swap"
		LIBMOUNT_FSTAB=$note.fstab swapon -a
	else
		make_folder "$2"
		[ -s "$note.mount" ] || printf '%s\n' "$(mounts_at "$2")" "$2" >"$note.mount"
		mount -a -T "$note.fstab" || fail "cannot mount $source on $2"
		[ "$(mounts_at "$2")" -gt 0 ] || echo "Nothing is mounted on $2: $source is missing and has nofail, or has noauto."
	fi
	# The line goes in last, since one that does not work could stop the next boot.
	resolve /etc/fstab
	[ -n "$listed" ] || add_lines "$resolved" 0644 '' <"$note.fstab"
}

restore_mounts() {
	remove_added_lines
	reload_units
	for note in $(cd "$mount_notes" && printf '%s\n' *.mount *.swap | grep '^[0-9]' | sort -rn); do
		target=$(tail -n 1 "$mount_notes/$note")
		case $note in
		*.swap) if is_swapping "$target"; then swapoff -- "$target"; fi ;;
		*) unmount_down_to "$(head -n 1 "$mount_notes/$note")" "$target" ;;
		esac
		rm "$mount_notes/$note"
	done
	restore_files
}

unmount_down_to() {
	while [ -n "$2" ] && [ "$(mounts_at "$2")" -gt "$1" ]; do
		umount -- "$2" || fail "cannot unmount $2: end the processes that use it"
	done
}
