#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Names and formats stay out of the loaded program however it is built, and still decode.

# shellcheck source=tests/host/app/lib.sh
. "$(dirname "$0")/lib.sh"

LINK=(-L . -lsites -L "$LIBRARY" -lmemweir-trace "-Wl,--build-id,-rpath,$WORK:$LIBRARY")

# build C-COMPILER LANGUAGE STANDARD FLAG...: kinds, and the libsites.so that it calls.
build() {
	"$1" "${FLAGS[@]}" "${@:4}" -x c++ -std=c++11 -fno-exceptions -fPIC -shared -Wl,--build-id \
		-o libsites.so "$HERE/library.cpp"
	"$1" "${FLAGS[@]}" "${@:4}" -x "$2" -std="$3" -fno-exceptions -o kinds "$HERE/kinds.c" "${LINK[@]}"
}

needles_in_loaded_segments() {
	local offset size

	readelf -lW "$1" | awk '$1 == "LOAD" { print $2, $5 }' | while read -r offset size; do
		dd if="$1" iflag=skip_bytes,count_bytes skip=$((offset)) count=$((size)) status=none
	done | grep -ac needle || true
}

while read -r -a variant; do
	build "${variant[@]}"
	for file in kinds libsites.so; do
		same "loaded from $file by ${variant[*]}" 0 "$(needles_in_loaded_segments $file)"
	done
	keeping_rings ./kinds
	is_every_kind "${variant[*]}" < <("$CTL" trace follow --once)
done <<-EOF
	gcc c c11 -O0 -no-pie
	gcc c++ c++20 -O2 -fPIC -fuse-ld=gold
	clang c c11 -O0
	clang c++ c++11 -O2 -flto -fuse-ld=lld -ffunction-sections -Wl,--gc-sections
	gcc c c17 -O2 -flto -ffunction-sections -Wl,--gc-sections
EOF
expect 0 'DYN' readelf -h kinds
same "rings after a reader saw the exit" '' "$(ls rings)"

# The shipped program has no text at all; the host has the file as it was linked.
mv kinds unstripped
objcopy --strip-all --wildcard --remove-section '.memweir*' unstripped kinds
expect 1 '' grep -a needle kinds
keeping_rings ./kinds
cp rings/* saved
expect 0 'no names for .*/kinds \(build id [0-9a-f]{40}\)' "$CTL" trace follow saved
expect 0 ' unknown 0x[0-9a-f]+ -7$' "$CTL" trace follow saved
is_every_kind stripped < <("$CTL" trace follow --elf unstripped saved)
expect 1 'kinds has no section .memweir.sites' "$CTL" trace follow --elf kinds saved
expect 1 'saved is not an ELF file' "$CTL" trace follow --elf saved saved
expect 1 "is not a program's ring file" "$CTL" trace follow kinds
expect 0 'control-loop is the wrong file' "$CTL" trace follow --elf "$ROOT/build/control-loop" saved
same "--level" 1 "$("$CTL" trace follow --elf unstripped --level WARN saved | wc -l)"
expect 0 ',kinds,value,needle gains,0.5 -1.25,.*kinds.c,[0-9]+' \
	"$CTL" trace follow --elf unstripped --csv --name 'needle gains' saved

# Levels at run time, and at compile time.
keeping_rings env MEMWEIR_LEVEL=Error ./unstripped
expect 0 '^[^ ]+ [^ ]+ debug needle: needle shown' eval "'$CTL' trace follow --once | sed -n 1p"
expect 1 '' env MEMWEIR_LEVEL=loud ./unstripped
build gcc c c11 -O0 -DMEMWEIR_MIN_LEVEL=MEMWEIR_LEVEL_WARN
same "sites that are compiled" 2 "$(grep -aoE '"needle", "needle[^"]*' kinds | wc -l)"

build gcc c c11 -O0 -DMEMWEIR_TRACE_TEXT
is_every_kind "as text" < <(./kinds 2>&1)
same "the check sees text that is loaded" 1 "$(($(needles_in_loaded_segments kinds) > 0))"

gcc "${FLAGS[@]}" -DMEMWEIR_TRACE_OFF -c -o off.o "$HERE/kinds.c"
expect 1 '' grep -aE 'needle|memweir_' off.o

echo '#include <memweir/trace.h>
void f(void) { MEMWEIR_INFO("tag", "%s", 1); }' >wrong.c
expect 1 'Werror=format' gcc "${FLAGS[@]}" -fsyntax-only wrong.c

# As installed, by pkg-config and by CMake.
cmake --install "$ROOT/build" --prefix "$WORK/prefix" >/dev/null
read -r -a found < <(PKG_CONFIG_PATH=$(echo prefix/lib*/pkgconfig) pkg-config --cflags --libs memweir-trace)
expect 0 '' gcc -o by-pkg-config "$ROOT/userspace/sdk/examples/control-loop.c" "${found[@]}"
cat >CMakeLists.txt <<-EOF
	cmake_minimum_required(VERSION 3.20)
	project(user C)
	find_package(memweir 0.1 REQUIRED)
	add_executable(by-cmake "$ROOT/userspace/sdk/examples/control-loop.c")
	target_link_libraries(by-cmake memweir::trace)
EOF
expect 0 '' cmake -S . -B user -DCMAKE_PREFIX_PATH="$WORK/prefix"
expect 0 '' cmake --build user
expect 0 ' of 2 steps missed' user/by-cmake 2
passed
