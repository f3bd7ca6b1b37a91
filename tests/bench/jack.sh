#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# One tune for Debian's JACK 2 with two clients, on cores whose cache is too small for them.
# lab: --dram-mib 2000 --cpus 4 --cache-kib 32 --debian jackd2
# shellcheck source=tests/guest/tools/bench.sh
. /lib/bench.sh
# shellcheck source=tests/guest/tools/programs.sh
. /lib/programs.sh

load
cure jack 181us
