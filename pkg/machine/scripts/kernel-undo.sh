# shellcheck shell=sh
if [ -e "$HAWSER_STEP_DIR/sysctls" ]; then
	while read -r setting value; do
		if [ -e "/proc/sys/$setting" ] && [ "$(cat "/proc/sys/$setting")" != "$value" ]; then
			echo "$value" >"/proc/sys/$setting"
		fi
	done <"$HAWSER_STEP_DIR/sysctls"
fi
if [ -e "$HAWSER_STEP_DIR/swaps" ]; then
	while read -r swap; do
		grep -qF "$swap " /proc/swaps || swapon "$swap" || echo "$swap stays off until the next boot"
	done <"$HAWSER_STEP_DIR/swaps"
fi
