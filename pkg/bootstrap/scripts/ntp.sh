# shellcheck shell=sh disable=SC2154
# Follows files.sh. The note holds a unit, and whether it was enabled and active before.
service_note=$HAWSER_STEP_DIR/ntp-v1

# Sets $unit to the time service that runs, or else to the first that is installed.
find_time_service() {
	unit=
	for candidate in chronyd chrony systemd-timesyncd; do
		[ "$(systemctl show -p LoadState --value "$candidate.service")" = loaded ] || continue
		if [ -z "$unit" ] || systemctl -q is-active "$candidate.service"; then
			# One of chrony's names is an alias on some distributions, and an alias cannot be enabled.
			unit=$(systemctl show -p Id --value "$candidate.service")
		fi
	done
}

configure_timesyncd() {
	conf=/etc/systemd/timesyncd.conf.d/90-hawser.conf
	begin_file "$conf"
	printf '[Time]\nNTP=\nNTP=%s\n' "$*" >"$staged"
	end_file "$conf" 0644 ''
}

configure_chrony() {
	conf=/etc/chrony.conf
	[ ! -f /etc/chrony/chrony.conf ] || conf=/etc/chrony/chrony.conf
	resolve "$conf"
	begin_file "$resolved"
	[ ! -f "$record/original" ] || sed -E 's/^[[:space:]]*(server|pool|peer)[[:space:]]/# &/' "$record/original" >"$staged"
	echo >>"$staged"
	printf 'server %s iburst\n' "$@" >>"$staged"
	end_file "$resolved" 0644 ''
}

# set_up_ntp machine|container [SERVER...]
set_up_ntp() {
	kind=$1
	shift
	find_time_service
	if [ -z "$unit" ]; then
		[ "$kind" = container ] || fail "ntp needs chrony or systemd-timesyncd: install one, or remove ntp from the configuration"
		echo "Skipping ntp: this container has no time service, and takes its clock from its host."
		return
	fi
	[ -s "$service_note" ] || echo "$unit $(systemctl is-enabled "$unit" || :) $(systemctl is-active "$unit" || :)" >"$service_note"
	if [ $# -gt 0 ]; then
		case $unit in
		systemd-timesyncd.service) configure_timesyncd "$@" ;;
		*) configure_chrony "$@" ;;
		esac
	fi
	systemctl enable "$unit"
	restart_service
}

# A repeat or a quick undo must not run into the unit's limit on starts.
restart_service() {
	systemctl reset-failed "$unit" 2>/dev/null || :
	systemctl restart "$unit"
}

restore_ntp() {
	restore_files
	[ -s "$service_note" ] || return 0
	read -r unit enabled active <"$service_note"
	if [ "$(systemctl show -p LoadState --value "$unit")" = loaded ]; then
		[ "$enabled" != disabled ] || systemctl disable "$unit"
		if [ "$active" = active ]; then restart_service; else systemctl stop "$unit"; fi
	fi
	rm "$service_note"
}
