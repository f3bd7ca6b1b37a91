# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Paths, messages and the cache.

ROOT=$(cd "$LAB/../.." && pwd)
CACHE=$(realpath -m "${MEMWEIR_CACHE:-$HOME/.cache/memweir}")
BUILD_JOBS=${BUILD_JOBS:-$(nproc)}

# A calling make's ARCH=, KDIR= and job server are not meant for the lab's builds.
unset MAKEFLAGS MAKELEVEL MFLAGS ARCH CROSS_COMPILE KDIR DESTDIR

say() {
	echo "lab: $*" >&2
}

die() {
	say "$*"
	exit 1
}

# digest: a short hash of standard input.
digest() {
	sha256sum | cut -c1-16
}

# content_key PATH...: a hash of the names and contents of these files and
# folders, wherever the checkout is. A missing path counts as empty.
content_key() {
	local path

	for path; do
		if [[ -d $path ]]; then
			(cd "$path" && find -L . -type f -print0 | LC_ALL=C sort -z | xargs -0r sha256sum)
		elif [[ -f $path ]]; then
			sha256sum <"$path"
		fi
	done | digest
}

# locked PATH COMMAND...: run COMMAND in a subshell, alone among the users of PATH.
locked() (
	mkdir -p "${1%/*}"
	exec {lock}>"$1.lock"
	if ! flock -n "$lock"; then
		say "waiting for another run to finish ${1#"$CACHE"/}"
		flock "$lock"
	fi
	"${@:2}"
)

# cached DIR COMMAND...: unless DIR is complete, have "COMMAND... DIR" fill it.
# A complete folder never changes, so readers take no lock.
cached() {
	[[ -e $1/.complete ]] || locked "$1" fill_cache "$@"
}

fill_cache() {
	[[ ! -e $1/.complete ]] || return 0
	rm -rf "$1"
	mkdir -p "$1"
	"${@:2}" "$1"
	touch "$1/.complete"
}

# logged LOG COMMAND...: keep COMMAND's output in LOG, and show the end of it on
# failure. A long command shows its latest line every 15 seconds.
logged() {
	local log=$1

	mkdir -p "${log%/*}"
	"${@:2}" 2>&1 </dev/null | tee "$log" | show_progress && return
	tail -n 60 "$log" >&2
	die "'$2' failed; its whole output is in $log"
}

show_progress() {
	local line next=$((SECONDS + 15))

	while IFS= read -r line; do
		((SECONDS >= next)) || continue
		say "  ${line:0:100}"
		next=$((SECONDS + 15))
	done
}

# sync_tree FROM TO [RSYNC OPTION]...: copy what differs in content, with a new
# time stamp, so that a build in TO redoes exactly what changed.
sync_tree() {
	mkdir -p "$2"
	rsync -rlpc --delete "${@:3}" "$1/" "$2/"
}

# apply_patches DIR PATCH...
apply_patches() {
	local file

	for file in "${@:2}"; do
		patch -d "$1" -p1 -s -N --no-backup-if-mismatch <"$file" ||
			die "$file does not apply"
	done
}

# list_in FILE: the words of a list file, without its comments.
list_in() {
	sed 's/#.*//' "$1" | xargs -r -n 1
}
