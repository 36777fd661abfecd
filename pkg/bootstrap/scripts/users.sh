# shellcheck shell=sh disable=SC2154,SC2034
# Follows lines.sh. Each note is written before the change that it describes, and named KIND.NAME.
accounts=$HAWSER_STEP_DIR/users-v1
mkdir -p "$accounts"

is_user() { getent passwd "$1" >/dev/null; }
is_group() { getent group "$1" >/dev/null; }
user_field() { getent passwd "$1" | cut -d: -f"$2"; }
password_is() { getent shadow "$1" | cut -d: -f2 | grep -q "$2"; }

add_group() {
	if is_group "$1"; then return; fi
	: >"$accounts/group.$1"
	groupadd -- "$1" || { rm "$accounts/group.$1" && fail "cannot add the group $1"; }
}

# is_ours NAME: the user is yet to be added, or an earlier run added it.
is_ours() { ! is_user "$1" || [ -e "$accounts/user.$1" ]; }

# add_user NAME HOME [USERADD_OPTION...]
add_user() {
	name=$1 home=$2
	shift 2
	if is_user "$name"; then return; fi
	[ -n "$home" ] || home=$(useradd -D | sed -n 's/^HOME=//p')/$name
	(records=$accounts/home-parents && make_folder "${home%/*}")
	exists "$home" || printf %s "$home" >"$accounts/home.$name"
	# userdel also removes the group of the same name, even one that was there before.
	if is_group "$name" && [ ! -e "$accounts/group.$name" ]; then
		getent group "$name" | cut -d: -f3 >"$accounts/old-group.$name"
	fi
	: >"$accounts/user.$name"
	if ! useradd --create-home --home-dir "$home" "$@" -- "$name"; then
		is_user "$name" || rm -f "$accounts/user.$name" "$accounts/home.$name"
		fail "cannot add the user $name"
	fi
	user_field "$name" 3 >"$accounts/user.$name"
}

set_password() { base64 -d | chpasswd -e; }

lock_password() {
	if password_is "$1" '^!'; then return; fi
	[ -e "$accounts/unlocked.$1" ] || : >"$accounts/locked.$1"
	usermod --lock -- "$1"
}

# A lock with no password behind it stays: removing it would let anyone in.
unlock_password() {
	password_is "$1" '^![^!]' || return 0
	[ -e "$accounts/locked.$1" ] || : >"$accounts/unlocked.$1"
	usermod --unlock -- "$1"
}

# authorize NAME, with the keys in base64 on standard input.
authorize() {
	folder=$(user_field "$1" 6)/.ssh
	owner=$(user_field "$1" 3,4)
	if [ -L "$folder" ] || [ -L "$folder/authorized_keys" ]; then
		fail "cannot add SSH keys for $1: $folder or its authorized_keys is a symbolic link"
	fi
	if [ ! -d "$folder" ]; then
		(umask 022 && make_folder "${folder%/*}" && umask 077 && make_folder "$folder" "$owner")
		relabel "$folder"
	fi
	base64 -d | add_lines "$folder/authorized_keys" 0600 "$owner"
}

# grant_sudo, with the rules in base64 on standard input. One bad rule can disable sudo, so they are checked first.
grant_sudo() {
	rules=/etc/sudoers.d/90-hawser-users
	begin_file "$rules"
	base64 -d >"$staged"
	if have visudo; then visudo -cf "$staged" >/dev/null || fail "a sudo rule under users is not valid"; fi
	end_file "$rules" 0440 ''
	if [ -f /etc/sudoers ] && ! grep -Eq '^[[:space:]]*[#@]includedir[[:space:]]+/etc/sudoers\.d/?[[:space:]]*$' /etc/sudoers; then
		echo '#includedir /etc/sudoers.d' | add_lines /etc/sudoers 0440 ''
	fi
}

# each_note KIND FUNCTION calls FUNCTION NAME NOTE, and then drops the note.
each_note() {
	for note in "$accounts/$1".*; do
		[ -e "$note" ] || continue
		"$2" "${note#"$accounts/$1".}" "$note"
		rm "$note"
	done
}

undo_lock() { if password_is "$1" '^![^!]'; then usermod --unlock -- "$1"; fi; }
undo_unlock() { if is_user "$1"; then usermod --lock -- "$1"; fi; }
remove_group() { if is_group "$1"; then groupdel -- "$1"; fi; }
restore_group() { is_group "$1" || groupadd --non-unique --gid "$(cat "$2")" -- "$1"; }

remove_user() {
	is_user "$1" || return 0
	if [ -s "$2" ] && [ "$(cat "$2")" != "$(user_field "$1" 3)" ]; then
		echo "Keeping the user $1: someone has replaced the one that was added."
		rm -f "$accounts/home.$1"
		return
	fi
	loginctl terminate-user "$1" 2>/dev/null || :
	for attempt in 1 2 3 4 5; do
		userdel -- "$1" && return
		sleep "$attempt"
	done
	fail "cannot remove the user $1: end its processes"
}

remove_home() {
	home=$(cat "$2")
	resolve "$home"
	# The kernel writes these characters in octal.
	inside=$(printf %s/ "$resolved" | sed 's/\\/\\134/g; s/ /\\040/g; s/\t/\\011/g')
	if INSIDE=$inside awk 'index($5 "/", ENVIRON["INSIDE"]) == 1 { found = 1 } END { exit !found }' /proc/self/mountinfo; then
		fail "cannot remove $home: unmount what is mounted in it"
	fi
	rm -rf -- "$home"
}

restore_users() {
	remove_added_lines
	restore_files
	each_note locked undo_lock
	each_note unlocked undo_unlock
	each_note user remove_user
	each_note home remove_home
	each_note old-group restore_group
	each_note group remove_group
	records=$accounts/home-parents
	restore_files
}
