# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guest's one serial line carries the kernel's messages, the script's
# output and the contents of /out. This file takes them apart.

# console_msg_format=syslog gives the kernel's lines a prefix that dmesg's lack.
KERNEL_LINE='<[0-9]+>\[ *[0-9]+\.[0-9]+\].*'
KERNEL_TROUBLE='WARNING:|BUG:|Oops|Internal error|Kernel panic|detected stall|blocked for more than'

# read_console: print the script's output. Leave in $WORK: boot.log and, as far
# as the guest gets, kernel.log, out.base64 and status.
read_console() {
	local LC_ALL=C log=$WORK/boot.log line held=''

	touch "$log"
	while IFS= read -r line; do
		line=${line%$'\r'}
		# The kernel may cut into a line of the script's.
		if [[ $line =~ $KERNEL_LINE ]]; then
			held+=${line%"${BASH_REMATCH[0]}"}
			echo "${BASH_REMATCH[0]#*>}" >>"$log"
			[[ -z $OPT_VERBOSE ]] || echo "${BASH_REMATCH[0]#*>}" >&2
			continue
		fi
		line=$held$line
		held=''
		if [[ $line == *'@lab begin' ]]; then
			log=$WORK/kernel.log
			touch "$log"
		elif [[ $log == */boot.log ]]; then
			echo "$line" >>"$log"
		elif [[ $line =~ ^(.*)@lab\ status\ ([0-9]+)$ ]]; then
			printf '%s' "${BASH_REMATCH[1]}"
			sed '/^@lab end/q' >"$WORK/out.base64"
			grep -q '^@lab end' "$WORK/out.base64" || return 0
			echo "${BASH_REMATCH[2]}" >"$WORK/status"
			return
		else
			printf '%s\n' "$line"
		fi
	done
}

unpack_out() {
	mkdir -p "$OPT_OUT"
	tr -d '\r' <"$WORK/out.base64" | grep -E '^[A-Za-z0-9+/=]+$' | base64 -d |
		tar -xzm --no-same-owner --no-overwrite-dir -C "$OPT_OUT"
}

# guest_failed REASON
guest_failed() {
	if [[ -e $WORK/kernel.log ]]; then
		head -n 200 "$WORK/kernel.log" >&2
	else
		tail -n 40 "$WORK/boot.log" >&2
	fi
	say "$1"
	exit 125
}
