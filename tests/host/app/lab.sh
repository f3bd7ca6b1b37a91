#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Stripped programs are recorded in a 32-bit guest, and explained on the host.

# shellcheck source=tests/host/app/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/lab/lab.sh
. "$ROOT/tests/lab/lab.sh"

select_kernel "${1:-armhf-6.1}"
mkdir shipped
cross_build control-loop -static "$ROOT/userspace/sdk/examples/control-loop.c"
"$TRIPLET-g++" "${FLAGS[@]}" -fno-exceptions -c "$HERE/library.cpp"
cross_build kinds -static "$HERE/kinds.c" library.o
for program in control-loop kinds; do
	"$TRIPLET-objcopy" --strip-all --remove-section '.memweir*' $program shipped/$program
done
cp control-loop named-loop
"$LAB/run" --kernel "$KERNEL" --exact --cpus 2 --add shipped/control-loop --add shipped/kinds \
	--add named-loop --out out "$HERE/lab-guest.sh"

expect 0 'no names for .*/kinds' "$CTL" trace dump out/kinds.trace
expect 0 'control-loop is the wrong file' "$CTL" trace dump --elf control-loop out/kinds.trace
"$CTL" trace dump --elf kinds out/kinds.trace >events
same "events" "$(wc -l <"$HERE/kinds.expected")" "$(grep -c needle events)"
while read -r message; do
	expect 0 '' grep -F "$message" events
done < <(sed -n 's/^[a-z]* needle: \([^"]*\).*/\1/p' "$HERE/kinds.expected")

misses() {
	"$CTL" trace report --elf control-loop --only misses --csv "out/$1.trace" | tail -n +2
}

expect 0 '^0 of 10 steps missed' cat out/free.said
same "misses without a limit" '' "$(misses free)"
expect 0 '^10 of 10 steps missed' cat out/tight.said
cat out/tight.said
"$CTL" trace report --elf control-loop --only misses out/tight.trace
# The four parts make up the whole, and the hold is most of it.
same "misses that are blamed on the hold" 10 "$(misses tight | awk -F , '
	$3 == "step" && $6 + $7 + $8 + $9 == $5 && $7 > $5 / 2 && $10 == "held by memweir"' | wc -l)"
said_us=$(awk '{ print $(NF - 1) }' out/tight.said)
same "the worst, to 5% of what the program measured" 1 \
	"$(misses tight | awk -F , -v us="$said_us" 'NR == 1 { print ($5 >= us * 1000 && $5 < us * 1050) }')"

expect 0 '^3 of 3 steps missed' cat out/verify.said
same "verify: misses alone, contended and regulated" '0 0 3' \
	"$(sed -n 's/.*"missed": \([0-9]*\).*/\1/p' out/verify.json | xargs)"

need_perfetto
"$CTL" trace export --elf control-loop out/tight.trace -o tight.pftrace
same "Perfetto: steps, those that overlap a hold, and positions" $'10\n10\n10' \
	"$("$ROOT/tests/host/trace/query.js" tight.pftrace \
		"select count(*) from slice s join thread_track t on s.track_id = t.id join thread using (utid)
		 where s.name = 'step' and thread.name = 'control-loop' and s.dur > 2000000" \
		"select count(distinct s.id) from slice s join slice h
		 on h.ts < s.ts + s.dur and s.ts < h.ts + h.dur where s.name = 'step' and h.name = 'held'" \
		"select count(*) from counter c join counter_track t on c.track_id = t.id
		 where t.name like '%position%'")"
passed
