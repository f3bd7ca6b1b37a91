# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Makes the recordings that lab.sh reads on the host.
set -e
memweirctl trace record --events app -o /out/kinds.trace -- kinds

insmod /lib/memweir.ko
memweirctl trace record -o /out/free.trace -- taskset 2 control-loop 10 >/out/free.said
memweirctl set --cpus 1 --read 50M
memweirctl trace record -o /out/tight.trace -- taskset 2 control-loop 10 >/out/tight.said

# The steps of an instrumented program are its deadline scopes.
memweirctl verify --deadline step=2ms --critical-cpus 1 --patterns cached --json --verbose -- \
	named-loop 3 >/out/verify.json 2>/out/verify.said || [ $? = 1 ]
