# SPDX-License-Identifier: GPL-2.0-only
# Sums up the output of all boots, each of which follows a line "=== NAME".

/^=== / { boot = substr($0, 5) }
/^  ok   / { passed++ }
/^  skip / { skipped++ }
/^  xfail / { report = report "EXPECTED FAILURE " boot " " substr($0, 9) "\n" }
/^  FAIL / { failed++; report = report "FAILED " boot " " substr($0, 8) "\n" }

/^  fig  / {
	what = substr($0, 8)
	sub(/: [^:]*$/, "", what)
	if (!runs[what]++)
		order[++figures] = what
	if (runs[what] == 1 || $NF + 0 < least[what] + 0)
		least[what] = $NF
	if (runs[what] == 1 || $NF + 0 > most[what] + 0)
		most[what] = $NF
}

END {
	if (figures)
		printf "%-76s %8s %8s %6s\n", "Emulated", "least", "most", "phases"
	for (i = 1; i <= figures; i++)
		printf "%-76s %8s %8s %6d\n", order[i], least[order[i]], most[order[i]], runs[order[i]]
	printf "%s%d passed, %d failed", report, passed, failed
	print skipped ? ", " skipped " skipped" : ""
	exit failed || !(passed + figures)
}
