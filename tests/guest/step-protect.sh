#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Protection follows a step to its helpers and into its scopes, and to no one else.
# lab: --exact --cpus 4 --cache-kib 256 --quiet
# kernels: arm64-6.1 arm64-6.12 arm64-6.1-rt
# tiers: test matrix
# shellcheck source=tests/guest/tools/module.sh
. /lib/module.sh
# shellcheck source=tests/guest/tools/scene.sh
. /lib/scene.sh

T=/sys/kernel/tracing

# protect PRIORITY HELPERS
protect() {
	cat >protect.toml <<-END
		version = 3
		protect_priority = $1
		protect_max = "2ms"
		helpers = [$2]
		[[cpu]]
		cpus = "1-2"
		protected_read = "1M"
	END
	memweirctl apply protect.toml 2>/dev/null || test_record FAIL "apply"
	: >$T/trace
}

# events KIND NAME
events() {
	grep -c "memweir_$1: .*comm=$2\$" $T/trace
}

load
taskset -p 8 $$ >/dev/null
echo 1 | tee $T/events/memweir/memweir_section_enter/enable >$T/events/memweir/memweir_task_hold/enable

protect 50 ''
take relay 0 1000 pool
check_between "a pool that a step spins for is held, unless it is named: worst step, ns" 1000000 100000000 "$worst"
protect 50 '"helper"'
take relay 0 1000 pool
check_eq "named, it is never held" 0 "$(events task_hold helper)"
check_eq "so no step is late" 0 "$misses"
check_eq "the logger opens no section" 0 "$(events section_enter logger)"
check_between "and is held" 1 1000 "$(events task_hold logger)"

protect 50 '"helper"'
take relay 0 1000 reply
check_between "a server that a step sleeps for has a section for each call" 40 80 "$(events section_enter helper)"
protect 99 '"helper"'
take relay 0 1000 reply
check_eq "but none by its name alone" 0 "$(events section_enter helper)"

protect 0 ''
take poller 20 1000
check_eq "a deadline scope is no section" 0 "$(events section_enter poller)"
memweirctl set --protect-scopes true
before=$(get section_usec)
take poller 20 1000
check_eq "but with protect_scopes each is one" 20 "$(events section_enter poller)"
check_between "which ends with it: us in all" 1 $((20 * (worst / 1000 + 20))) $(($(get section_usec) - before))

# The setting that tune tries must reach a program that it starts.
memweirctl clear
printf 'version = 3\nprotect_scopes = true\n[[cpu]]\ncpus = "1"\nprotected_read = "1M"\n' >scopes.toml
memweirctl verify --config scopes.toml --deadline 1ms --patterns read --size 512K -- poller 5 1000 >report 2>&1
check_eq "an experiment's protect_scopes counts too" 25 "$(events section_enter poller)"
