# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# What the demos share, in the guest.
set -e

# show COMMAND...: run it as if it had been typed.
show() {
	echo "\$ $*"
	"$@"
}

# rate OPTION...: MiB/s of "memweirctl load", by the load's own count.
rate() {
	memweirctl load --csv "$@" | awk -F , 'END { if (NR < 2) exit 1; printf "%.1f", $NF / 1048576 }'
}
