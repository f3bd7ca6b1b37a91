#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The cost of an application event on this machine, beside Quill's and LTTng-UST's.
# QUILL=PREFIX names an installed Quill 7; without it, micromamba installs one.

# LTTng's daemon gets no network, and none of this machine's sockets or sessions.
if [[ ${1-} == --isolated ]]; then
	set -eu
	mount -t tmpfs none /run
	mount -t tmpfs none /dev/shm
	export LTTNG_HOME=$PWD
	{
		lttng-sessiond --daemonize --no-kernel --group root
		lttng create bench --output "$PWD/lttng"
		lttng enable-event --userspace bench:pair
		lttng start
	} >lttng.log 2>&1 || { cat lttng.log >&2 && exit 1; }
	"$2" trace follow --name none &
	./cost
	exit # the daemons end with the namespace
fi

# shellcheck source=tests/host/app/lib.sh
. "$(dirname "$0")/../host/app/lib.sh"

"$ROOT/packaging/install-packages" app-bench
make -s -C "$ROOT" tool >/dev/null
if [[ -z ${QUILL-} ]]; then
	QUILL=${MEMWEIR_CACHE:-$HOME/.cache/memweir}/quill
	[[ -d $QUILL/include ]] || micromamba create -qy -p "$QUILL" -c conda-forge --no-deps quill=7.3 ||
		fail "install Quill 7 and set QUILL to its prefix, or install micromamba"
fi
CCACHE_BASEDIR=$ROOT ccache g++ -std=c++20 -O2 -DWITH_PEERS -I "$ROOT/userspace/sdk/include" \
	-I "$HERE/bench" -isystem "$QUILL/include" -c -o cost.o "$HERE/bench/cost.cpp"
g++ -o cost cost.o "$LIBRARY/libmemweir-trace.a" -llttng-ust -ldl -pthread
unshare --map-root-user --net --mount --ipc --pid --fork --kill-child --mount-proc \
	"$ROOT/tests/bench/${0##*/}" --isolated "$CTL" >figures

echo "ns an event      median      10%      90%   (301 bursts of 1000, on this machine)"
awk '{ print; ns[$1] = $2 }
	function target(what, ratio, bound) {
		printf "%s %s: %.2f, wanted <= %s\n", ratio <= bound ? "met:   " : "MISSED:", what, ratio, bound
		return ratio > bound
	}
	END {
		# Known to be missed, for the reason in docs/instrumentation.md.
		target("against Quill", ns["memweir"] / ns["quill"], 1)
		missed = target("against LTTng-UST", ns["memweir"] / ns["lttng-ust"], 0.25)
		missed += target("disabled, against 1 ns", ns["disabled"], 1)
		exit missed || !(ns["memweir"] > 0 && ns["disabled"] > 0)
	}' figures
