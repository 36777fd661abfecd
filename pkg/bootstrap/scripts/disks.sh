# shellcheck shell=sh
# Follows files.sh. Partitions and formats devices. A device holds data if blkid finds a signature or a partition.

settle() { if have udevadm; then udevadm settle --timeout=60 || :; fi; }

# Sets $device to the real name of a block device or an image file.
open_device() {
	settle
	device=$(readlink -m -- "$1")
	[ -b "$device" ] || [ -f "$device" ] || fail "the device $1 does not exist"
	# blkid gives the same answer for a blank device and for one that it cannot read.
	head -c 512 -- "$device" >/dev/null || fail "the device $1 cannot be read"
}

# probe DEVICE sets $found_type, $found_label and $found_partitions, which has "NUMBER TYPE" on each line.
probe() {
	status=0
	found_type=$(blkid -p -s TYPE -o value -- "$1") || status=$?
	case $status in
	0 | 2) ;;
	8) found_type="several signatures" ;;
	*) fail "blkid cannot examine $1" ;;
	esac
	found_label=$(blkid -p -s LABEL -o value -- "$1" || :)
	found_partitions=
	if [ -n "$(blkid -p -s PTTYPE -o value -- "$1" || :)" ]; then
		found_partitions=$(partx -g -r -o NR,TYPE -- "$1") || found_type=${found_type:-"a damaged partition table"}
	fi
}

is_blank() { [ -z "$found_type$found_partitions" ]; }

# layout_matches PERCENT:TYPE:COMPARE... compares the number and types of partitions, but not their sizes.
layout_matches() {
	[ -n "$found_partitions" ] || return 1
	[ "${1##*:}" != table ] || return 0
	[ "$(echo "$found_partitions" | wc -l)" -eq $# ] || return 1
	for found in $(echo "$found_partitions" | cut -d' ' -f2); do
		case $found in
		0x?) found=0${found#0x} ;;
		*) found=${found#0x} ;;
		esac
		case $1 in
		*:count | *:"$found":type) shift ;;
		*) return 1 ;;
		esac
	done
}

# partition_disk DEVICE dos|gpt OVERWRITE PERCENT:TYPE:COMPARE...
partition_disk() {
	open_device "$1"
	table=$2 overwrite=$3
	shift 3
	if [ -b "$device" ] && [ "$(lsblk -dn -o TYPE -- "$device")" = part ]; then fail "$device is a partition, not a disk"; fi
	probe "$device"
	if layout_matches "$@"; then
		echo "$device already has this layout."
		return
	fi
	if ! is_blank && [ "$overwrite" = false ]; then
		echo "Leaving $device as it is: it holds data, and overwrite is not set."
		return
	fi
	have sfdisk || fail "disk_setup needs sfdisk: install the package fdisk or util-linux"
	if [ -b "$device" ]; then bytes=$(blockdev --getsize64 "$device"); else bytes=$(stat -c %s -- "$device"); fi
	wipe=never
	[ "$overwrite" = false ] || wipe=always
	# Without --force, sfdisk refuses a disk that is in use.
	while [ $# -gt 0 ]; do
		size=$((bytes * ${1%%:*} / 102400))KiB
		[ $# -gt 1 ] || size=
		echo ",$size,$(echo "$1" | cut -d: -f2)"
		shift
	done | sfdisk --quiet --label "$table" --wipe always --wipe-partitions "$wipe" -- "$device"
	settle
}

# partition_path DISK NUMBER
partition_path() {
	case $1 in
	*[0-9]) printf '%sp%s\n' "$1" "$2" ;;
	*) printf '%s%s\n' "$1" "$2" ;;
	esac
}

is_wanted() { [ "$found_type" = "$type" ] && { [ "$partition" = any ] || [ "$found_label" = "$label" ]; }; }
is_replaceable() { [ "$partition" = any ] && [ -n "$replace" ] && [ "$found_type" = "$replace" ]; }

# Sets $device to the first place on it that is free or already right. Failing that, it is the device itself.
search_device() {
	disk=$device
	probe "$disk"
	if is_replaceable || is_wanted; then return; fi
	for number in $(echo "$found_partitions" | awk '$2 !~ /^0x(5|f|85)$/ { print $1 }'); do
		open_device "$(partition_path "$disk" "$number")"
		probe "$device"
		if is_replaceable || is_wanted || is_blank; then return; fi
	done
	[ "$device" = "$disk" ] || fail "no partition of $disk is free: name one under partition, and set overwrite to erase it"
}

# make_filesystem DEVICE PARTITION TYPE LABEL OVERWRITE REPLACE_TYPE [MKFS_OPTION...]
make_filesystem() {
	open_device "$1"
	partition=$2 type=$3 label=$4 overwrite=$5 replace=$6
	shift 6
	case $partition in
	auto | any) search_device ;;
	none) ;;
	*) open_device "$(partition_path "$device" "$partition")" ;;
	esac
	probe "$device"
	if is_wanted && ! is_replaceable; then
		case $partition:$overwrite in
		auto:* | any:* | *:false)
			echo "$device already has this file system."
			return
			;;
		esac
	fi
	is_blank || is_replaceable || [ "$overwrite" = true ] ||
		fail "$device holds ${found_type:-partitions}: set overwrite in fs_setup to erase it, or name another device"
	program=$(command -v "mkfs.$type" || command -v "mk$type") || fail "fs_setup needs mkfs.$type: install it"
	"$program" "$@" "$device"
	settle
}
