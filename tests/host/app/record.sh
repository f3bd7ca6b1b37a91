#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Application events through record, dump, pairs, report and export: no root, no module.

# shellcheck source=tests/host/app/lib.sh
. "$(dirname "$0")/lib.sh"

gcc "${FLAGS[@]}" -O1 -pthread -o writers "$HERE/writers.c" "$LIBRARY/libmemweir-trace.a"
cp "$CTL" "$ROOT/build/control-loop" .
chmod 777 . rings
record=(./memweirctl trace record --events app)
((EUID != 0)) || record=(setpriv --reuid 65534 --regid 65534 --clear-groups "${record[@]}")

expect 0 'of 5 steps missed' "${record[@]}" -o loop.trace -- ./control-loop 5
rm control-loop # the recording has the names
same "rings that are left" '' "$(ls rings)"
expect 0 'loop .*message=.*5 steps, every 10000 us' "$CTL" trace dump loop.trace
same "a counter as CSV" 'value 10 17.5 23.125' \
	"$("$CTL" trace dump loop.trace --events position --csv | awk -F , 'NR <= 4 { print $NF }' | tr -d '\r' | xargs)"
expect 0 '"count": 5' "$CTL" trace pairs loop.trace sense sense_end --json
expect 0 '^step,5,' "$CTL" trace report loop.trace --only deadlines --csv

written=$("${record[@]}" -o overload.trace -- ./writers threads 200000 8 64)
"$CTL" trace dump overload.trace --csv 2>warnings | tail -n +2 >events
lost=$(awk '/application events were lost/ { print $3 }' warnings)
same "read + lost" "$written" $(($(wc -l <events) + lost))

expect 137 '' "${record[@]}" -o killed.trace -- ./writers kill 100 1 16
expect 0 'message=.?99 297' "$CTL" trace dump killed.trace
expect 0 '' "${record[@]}" -o later.trace -- true
same "events from before the start" 0 "$("$CTL" trace dump later.trace | grep -c message || true)"

need_perfetto
expect 0 '' "${record[@]}" -o flow.trace -- ./writers flow 3 2 16
"$CTL" trace export flow.trace -o flow.pftrace
same "Perfetto: flows from one thread to another" 3 "$("$ROOT/tests/host/trace/query.js" flow.pftrace \
	'select count(*) from flow join slice a on slice_out = a.id join slice b on slice_in = b.id
	 where a.track_id != b.track_id')"
passed
