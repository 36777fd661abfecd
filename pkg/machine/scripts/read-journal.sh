# shellcheck shell=sh disable=SC2154 # The caller sets $journal and $format.
# Prints "JOB STEP STARTED STATUS ENDED OUTPUT" for each started step, the end of the output in base64.
[ -e "$journal" ] || exit 0
[ "$(cat "$journal/format")" = "$format" ] || exit 76
for job in install configure bootstrap clean; do
	[ -f "$journal/jobs/$job/plan" ] || continue
	while read -r step _; do
		folder=$journal/jobs/$job/$step
		[ -s "$folder/started" ] || continue
		echo "$job $step $(tail -n 1 "$folder/started" | cut -d ' ' -f 1) $(cat "$folder/exit" 2>/dev/null || echo - -)" \
			"$(tail -c 1048576 "$folder/output" | base64 | tr -d '\n')"
	done <"$journal/jobs/$job/plan"
done
