#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The rings under threads, signals, overload and crashes: each event is read or counted as lost.

# shellcheck source=tests/host/app/lib.sh
. "$(dirname "$0")/lib.sh"

ulimit -c 0
gcc "${FLAGS[@]}" -O2 -pthread -o writers "$HERE/writers.c" "$LIBRARY/libmemweir-trace.a"
clang -O1 -g -fsanitize=thread -D_GNU_SOURCE -I "$ROOT/userspace/sdk/include" -Wl,--build-id \
	-o writers-tsan "$HERE/writers.c" "$ROOT"/userspace/sdk/*.c

# Sets READ and LOST from the files "events" and "warnings", and checks each record.
tally() {
	READ=$(wc -l <events)
	LOST=$(awk '/events were overwritten/ { n += $3 } END { print n + 0 }' warnings)
	expect 1 '' grep -v 'events were overwritten' warnings
	# shellcheck disable=SC2016 # awk's
	expect 0 '' awk '$6 != 3 * $5 || $4 == "count:" && $2 in last && $5 && $5 <= last[$2] { exit 1 }
		$4 == "count:" { last[$2] = $5 }' events
}

# afterwards PROGRAM MODE EVENTS RINGS KIB: read once it has ended.
afterwards() {
	STATUS=0
	WRITTEN=$(keeping_rings "$@") || STATUS=$?
	"$CTL" trace follow --once >events 2>warnings
	tally
}

# meanwhile PROGRAM MODE EVENTS RINGS KIB: read while it runs.
meanwhile() {
	local reader

	rm -f rings/*
	"$CTL" trace follow >events 2>warnings &
	reader=$!
	while flock -n rings true; do sleep 0.01; done
	WRITTEN=$("$@") || { kill $reader && fail "$* failed"; }
	kill $reader
	wait $reader
	tally
	same "read + lost of $*" "$WRITTEN" $((READ + LOST))
	echo "$*: $WRITTEN written = $READ read + $LOST lost"
}

meanwhile ./writers threads 2000000 8 16
same "overload loses some, and not all" 1 $((LOST > 0 && READ > 0))
# ThreadSanitizer's memory layout needs less randomness than some kernels have.
meanwhile setarch -R ./writers-tsan threads 20000 8 16
meanwhile setarch -R ./writers-tsan churn 200 2 16
meanwhile ./writers signals 3000000 4 256

keeping_rings ./writers signals 3000000 4 16 >/dev/null
same "a handler that interrupted a write began the second ring" 1 \
	$(($(od -An -tu4 -j $((32768 + 16384)) -N 4 rings/*) % 2))

afterwards ./writers threads 1000 8 256
same "8 threads with room" "8000 0" "$READ $LOST"
afterwards ./writers threads 1000 3 256
same "8 threads and 3 rings" "3000 5000" "$READ $LOST"
afterwards ./writers churn 100 2 256
same "40 threads in turn, on 2 rings" "4000 0" "$READ $LOST"
afterwards ./writers fork 100 2 256
same "a child has rings of its own" "300 0 2" "$READ $LOST $(cut -d ' ' -f 2 events | sort -u | wc -l)"
afterwards ./writers strict 100000 1 16
same "no system call" "0 100000" "$STATUS $((READ + LOST))"

for crash in kill:137 segv:139; do
	afterwards ./writers "${crash%:*}" 50000 1 64
	same "$crash" "${crash#*:} 50000 49999" "$STATUS $((READ + LOST)) $(awk 'END { print $5 }' events)"
	same "the rings stay" 1 "$(find rings -type f | wc -l)"
	expect 0 'count: 49999' "$CTL" trace follow --once --remove
	same "--remove" '' "$(ls rings)"
done
for _ in {1..8}; do
	expect 137 '' eval '(./writers kill 1 1 16; exit $?)'
done
touch -d '1 minute ago' rings/*
expect 0 '' ./writers plain 1 1 16
same "rings left by 8 crashes and an exit" 4 "$(find rings -type f | wc -l)"

# Each time lies between the program's own readings before and after, to a microsecond.
keeping_rings ./writers clock 5000 1 1024 >/dev/null
"$CTL" trace follow --once >events
# shellcheck disable=SC2016 # awk's
expect 0 '^5000$' awk '$1 < $5 - 1e-6 || before > $5 + 1e-6 || $1 < before { print; exit 1 }
	{ before = $1 } END { print NR }' events

keeping_rings ./writers long 0 1 16 >/dev/null
cp rings/* saved
expect 0 'long: x{1024}\.\.\. x{968}\.\.\. \.\.\. 7$' "$CTL" trace follow saved
expect 0 'many (0 ){503}0\.\.\.$' "$CTL" trace follow saved
expect 0 'odd: a,"b"\\x0a\\x1b\[31m$' "$CTL" trace follow saved
expect 1 'start: Invalid argument' ./writers plain 1 1 100
expect 1 'start: No such file' env MEMWEIR_TRACE_DIR=absent ./writers plain 1 1 16

# What else may lie in a folder that all can write to.
rm rings/*
mkfifo rings/memweir-trace.fifo
ln -s "$WORK/saved" rings/memweir-trace.link
head -c 40000 saved >rings/memweir-trace.short
head -c 4096 saved >rings/memweir-trace.holes
truncate -r saved rings/memweir-trace.holes
expect 0 'short is damaged' timeout 10 "$CTL" trace follow --once
same "events from them" '' "$(grep -v 'is damaged' output || true)"
passed
