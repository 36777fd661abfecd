# shellcheck shell=sh disable=SC2154 # The caller sets $journal, $runtime, $token and $format.
# Reads and starts jobs. Exit status 75 means that the journal is not this claim's, and 76 that its format is unknown.

require_claim() {
	[ "$(cat "$journal/claim" 2>/dev/null)" = "$token" ] || exit 75
	[ "$(cat "$journal/format")" = "$format" ] || exit 76
}

# find_runner JOB sets $runner to the process that runs the job, or to 0.
find_runner() {
	runner=0
	if [ -s "$journal/jobs/$1/unit" ]; then
		runner=$(systemctl show --property MainPID --value "$(cat "$journal/jobs/$1/unit")")
	fi
}

# read_state JOB sets $state to "STATE [STEP STATUS PROGRESS]", for the first step that has not succeeded.
read_state() {
	state=absent
	[ -f "$journal/jobs/$1/plan" ] || return 0
	# Look at the runner first: one that ends after this has already left its results.
	alive=false
	if [ -d "/proc/$runner" ]; then alive=true; fi
	while read -r step _; do
		folder=$journal/jobs/$1/$step status=- progress=
		read -r status _ 2>/dev/null <"$folder/exit" || status=-
		[ "$status" != 0 ] || continue
		read -r progress 2>/dev/null <"$folder/progress" || :
		if $alive; then
			state=running
		elif [ "$status" != - ]; then
			state=failed
		elif [ -e "$folder/started" ]; then
			state=interrupted
		else
			state=waiting
		fi
		state="$state $step $status $progress"
		return 0
	done <"$journal/jobs/$1/plan"
	state=finished
}

# await JOB KNOWN prints the state as soon as it differs from KNOWN, or after about 20 seconds.
await() {
	find_runner "$1"
	read_state "$1"
	tries=0
	while [ "$state" = "$2" ] && [ $((tries += 1)) -le 200 ]; do
		sleep 0.1
		read_state "$1"
	done
	printf '%s\n' "$state"
}

# begin_launch JOB takes the journal's lock and leaves the script unless the job may start. Scripts hold secrets, so
# they go to memory, not to the disk.
begin_launch() {
	exec 9<"$journal"
	flock 9
	require_claim
	[ "$1" = clean ] || [ ! -e "$journal/jobs/clean" ] || exit 75
	find_runner "$1"
	[ "$runner" = 0 ] || exit 0
	job=$journal/jobs/$1 scripts=$runtime/$1
	# A clean that failed starts over, since what it stopped may be back. The ballast makes room on a full disk.
	if [ "$1" = clean ]; then rm -rf "$job" "$journal/ballast"; fi
	rm -rf "$scripts"
	mkdir -p "$job" "$scripts"
}

# launch JOB PLAN
launch() {
	printf %s "$2" >"$job/plan.new"
	mv "$job/plan.new" "$job/plan"
	# A daemon that a step left behind keeps its unit alive, so each launch has a name of its own.
	unit=hawser-job-$1-$(cut -c 1-8 /proc/sys/kernel/random/uuid).service
	echo "$unit" >"$job/unit"
	# needrestart would otherwise restart the job when one of its steps upgrades a library.
	systemd-run --quiet --collect --unit "$unit" --description "Hawser job $1" \
		--property KillMode=process --property RefuseManualStop=yes \
		/bin/sh "$scripts/runner" "$journal" "$1" "$scripts" 9<&-
}

# remove_journal renames first, so that a crash cannot leave a claim without its baseline.
remove_journal() {
	rm -rf "$journal.removed" "$journal".new.*
	if [ "$(cat "$journal/claim" 2>/dev/null)" = "$token" ]; then
		mv -T "$journal" "$journal.removed"
		rm -rf "$journal.removed" "$runtime"
	elif [ ! -e "$journal" ] && grep -qs '^# Written by Hawser' /etc/systemd/system/kubelet.service; then
		echo "Hawser's kubelet is installed, but $journal is gone or hidden by a mount, so nothing could be undone." >&2
		exit 1
	fi
}
