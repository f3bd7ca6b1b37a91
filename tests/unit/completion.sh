#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# completion.sh MEMWEIRCTL: what the Tab key offers.

# shellcheck source=userspace/memweirctl/memweirctl.bash
. "$(dirname "$0")/../../userspace/memweirctl/memweirctl.bash"
program=$1 status=0

# offers EXPECTED WORD...
offers() {
	COMP_WORDS=("$program" "${@:2}")
	COMP_CWORD=$(($# - 1))
	_memweirctl "$program" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	[[ ${COMPREPLY[*]} == "$1" ]] || { echo "${*:2}: '${COMPREPLY[*]}', not '$1'" && status=1; }
}

offers 'top tune trace' t
offers '--protected-read --protected-write' set --pro
offers spare set --sharing s
offers 'on off' set --reclaim ''
offers 'random random-write' load -p ra
offers page-faults set --read-event page-f
offers '' set --read ''
offers "$0" verify --config "$0"
offers "$0" apply --check "$0"
exit $status
