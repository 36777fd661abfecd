# shellcheck shell=sh
# Runs one hook. Arguments: TIMEOUT_SECONDS RETRIES PAUSE_SECONDS stop|continue SCRIPT NAME
limit=$1 attempts=$(($2 + 1)) pause=$3 on_error=$4 script=$5 name=$6
attempt=1
while :; do
	started=$(date +%s)
	timeout -k 10 "$limit" /bin/sh -e "$script" </dev/null && exit 0
	status=$?
	why="exit status $status"
	# A hook can end with these statuses by itself, so the clock has to agree.
	case $status in
	124 | 137) [ $(($(date +%s) - started)) -lt "$limit" ] || why="timed out after ${limit}s" ;;
	esac
	outcome=
	if [ "$attempt" -lt "$attempts" ]; then
		outcome="; trying again"
	elif [ "$on_error" = continue ]; then
		outcome="; ignored"
	fi
	printf '\nhook "%s" failed: %s (attempt %s of %s)%s\n' "$name" "$why" "$attempt" "$attempts" "$outcome" >&2
	[ "$attempt" -lt "$attempts" ] || break
	attempt=$((attempt + 1))
	sleep "$pause"
done
[ "$on_error" = continue ]
