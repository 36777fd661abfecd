# shellcheck shell=sh disable=SC2154
# Follows files.sh. Adds lines to files that other people edit too, such as fstab and authorized_keys. Undoing takes
# out only those lines: an old copy would bring back a revoked key, or drop a new one.
line_records=$HAWSER_STEP_DIR/lines-v1

# add_lines PATH MODE OWNER, with the lines on standard input. MODE and OWNER are for a new file.
add_lines() {
	select_record file "$1"
	notes=$line_records/$key
	(umask 077 && mkdir -p "$notes")
	printf %s "$1" >"$notes/path"
	open_stage
	if [ -e "$1" ]; then
		cp -a -- "$1" "$staged"
		[ ! -L "$staged" ] || fail "cannot add to $1: it is a symbolic link"
	else
		: >"$notes/created"
		: >"$staged"
		[ -z "$3" ] || chown -- "$3" "$staged"
		chmod "$2" "$staged"
	fi
	awk 'FILENAME != "-" { seen[$0]; next } !($0 in seen) { seen[$0]; print }' "$staged" - >"$notes/new"
	cat "$notes/new" >>"$notes/added"
	if [ -s "$notes/new" ] && [ -n "$(tail -c 1 "$staged")" ]; then echo >>"$staged"; fi
	cat "$notes/new" >>"$staged"
	place "$1"
	relabel "$1"
}

remove_added_lines() {
	for notes in "$line_records"/*; do
		[ -f "$notes/path" ] || continue
		path=$(cat "$notes/path")
		select_record file "$path"
		rm -rf -- "$stage"
		if [ -f "$notes/added" ] && [ -f "$path" ] && [ ! -L "$path" ]; then
			open_stage
			cp -a -- "$path" "$staged"
			[ ! -L "$staged" ] || fail "cannot edit $path: it is a symbolic link"
			grep -avxFf "$notes/added" -- "$path" >"$staged" || [ $? -eq 1 ]
			place "$path"
			if [ -e "$notes/created" ] && [ ! -s "$path" ]; then rm -f -- "$path"; fi
		fi
		rm -rf "$notes"
	done
}
