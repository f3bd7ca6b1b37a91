#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# readers.sh MEMWEIRCTL: a recording from the armhf guest (see record-sample.sh), as we read it on
# the host, and as trace-cmd, GDB, jq and Perfetto read our exports.
set -euo pipefail
# shellcheck source=tests/host/lib.sh
. "$(dirname "$0")/../lib.sh"

tool=$(realpath "$1")
sample=$ROOT/tests/host/trace/version-1.trace
# What the guest's sysfs said after the recording.
holds=61
held_us=54495
# One task called itself this, but with a real escape and newline.
name='=a,"b\\x1b[1m\x0a<i>'
cd "$WORK"

trace() {
	"$tool" trace "$@"
}

trace report "$sample" --json --top 999 >report.json
report() {
	jq -r "$1" report.json
}
same "the hot function in user space" hot "$(report '[.functions[] | select(.file != "[kernel]")][0].function')"
same "held time within 2%" true \
	"$(report "(.held[] | select(.task == \"hog\").held_ns) / ${held_us}000 | . > 0.98 and . < 1.02")"
same "calls" 3 "$(trace calls sleep_and_compute "$sample" --json | jq '.programs[0].calls')"
same "the deadlock" "left right" "$(trace locks "$sample" --json | jq -r '.deadlocks[].task' | sort | xargs)"
same "holds" "$holds" "$(trace pairs - memweir_hold memweir_release --by cpu --json < <(cat "$sample") |
	jq '.pairs[0].count')"
head -c $(($(stat -c %s "$sample") / 2)) "$sample" >half
expect 0 'truncated' trace dump half
expect 0 ' sched_switch ' trace dump half
expect 1 'not a recording' trace report /dev/zero
expect 1 'Is a directory' trace report .
expect 2 'overwrite' trace export half -o ./half
expect 1 'No space left' trace export "$sample" -o /dev/full

trace export "$sample" -o perfetto
for format in chrome gdb trace-cmd; do
	trace export "$sample" --format $format -o $format
done

trace dump "$sample" >dump.txt
trace dump "$sample" --csv >dump.csv
trace report "$sample" --top 999 >report.txt
expect 1 '' grep $'\033' dump.txt dump.csv report.txt report.json chrome
expect 0 '' grep -F 'next_comm="=a,\"b\\\x1b[1m\x0a<i>"' dump.txt
expect 0 '' grep -F ",\"'${name/\"/\"\"}\"," dump.csv
expect 0 '' grep -F " $name " report.txt
same "lines of CSV" "$(wc -l <dump.txt)" "$(wc -l <dump.csv)"
same "the name in JSON" "$name" "$(report '.processes[].process | select(startswith("="))')"
same "the name for Chrome" "$name" \
	"$(jq -r '.traceEvents[] | select(.name == "thread_name").args.name | select(startswith("="))' chrome)"

same "the time and CPU of each switch, by trace-cmd" \
	"$(awk '/ sched_switch / { print $1, $3 }' dump.txt | sort)" \
	"$(trace-cmd report -t trace-cmd 2>/dev/null |
		sed -n 's/.*\[0*\([0-9]\)\] *\([0-9.]*\): sched_switch:.*/\2 \1/p' | sort)"

cat >walk.gdb <<'END'
target tfile gdb
tfind start
while $trace_frame != -1
	if $returned
		printf "gives %d\n", $ret
	else
		python print("takes", gdb.parse_and_eval("$arg1"))
	end
	tfind
end
END
same "GDB's walk" "takes 1 gives 2 takes 2 gives 4 takes 3 gives 6 takes 0 gives 0" \
	"$(gdb -nx -batch -x walk.gdb 2>&1 | grep -E '^(takes|gives)' | xargs)"

need_perfetto
on_track="from slice join track on track_id = track.id where track.name"
mapfile -t rows < <("$ROOT/tests/host/trace/query.js" perfetto \
	"select count(*) from sched" \
	"select sum(dur) from sched join thread using (utid) where name = 'hog' and cpu = 1" \
	"select count(*), abs(sum(dur) / 1000 - $held_us) < $held_us / 50 $on_track = 'CPU 1 held'" \
	"select count(*), min(dur) > 12e6, sum(extract_arg(arg_set_id, 'debug.ret'))
		from slice where name = 'sleep_and_compute'" \
	"select cast(round(sum(value) * 1048576 / 100) as int) from counter
		join counter_track on track_id = counter_track.id where name like 'CPU % read MiB/s'" \
	"select name from thread where name like '=%'" \
	"select count(*) from stats where severity != 'info' and value > 0")
same "Perfetto's scheduler rows" "$(grep -c ' sched_switch ' dump.txt)" "${rows[0]-}"
same "its time on the CPU for the hog, within 20%" true \
	"$(report "(.held[] | select(.task == \"hog\").running_ns) / ${rows[1]} | . > 0.8 and . <= 1")"
same "its hold slices" "$holds|1" "${rows[2]}"
same "its call slices" "4|1|12" "${rows[3]}"
same "the bytes under its counters" "$(report '[.bandwidth[].read_bytes] | add')" "${rows[4]}"
same "the name in Perfetto" "$name" "${rows[5]}"
same "its complaints" 0 "${rows[6]}"
same "hold slices in the Chrome trace" "$holds" \
	"$("$ROOT/tests/host/trace/query.js" chrome "select count(*) from slice where name = 'held' and dur > 0")"
passed
