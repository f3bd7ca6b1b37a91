#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The sdk alone is cross-built and installed, and a project elsewhere uses it for an arm64 guest.

# shellcheck source=tests/host/app/lib.sh
. "$(dirname "$0")/lib.sh"

cross=(-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=/bin/false)
expect 0 '' cmake -S "$ROOT/userspace/sdk" -B sdk "${cross[@]}" -DCMAKE_C_FLAGS='-Wall -Wextra -Werror'
expect 0 '' cmake --build sdk
expect 0 '' cmake --install sdk --prefix "$WORK/prefix"
rm -r sdk

mkdir robot
cp "$ROOT/userspace/sdk/examples/control-loop.c" robot/robot.c
cat >robot/CMakeLists.txt <<-EOF
	cmake_minimum_required(VERSION 3.20)
	project(robot C)
	find_package(memweir 0.1 REQUIRED)
	add_executable(robot robot.c)
	target_link_libraries(robot memweir::trace_static -static)
EOF
expect 0 '' cmake -S robot -B robot/build "${cross[@]}" -DCMAKE_PREFIX_PATH="$WORK/prefix"
expect 0 '' cmake --build robot/build

cat >guest.sh <<-EOF
	insmod /lib/memweir.ko
	memweirctl trace record -o /out/robot.trace -- robot 3 >/out/said
EOF
"$ROOT/tests/lab/run" --exact --add robot/build/robot --out out guest.sh
expect 0 ' of 3 steps missed' cat out/said
expect 0 'step' "$CTL" trace dump out/robot.trace
passed
