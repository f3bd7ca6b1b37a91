# SPDX-License-Identifier: GPL-2.0-only
# Board patches, overlays and device trees: see docs/boards.md.

LINUX ?= 6.1

.PHONY: test-board test-hotplug scan-boards

test: test-board

test-board: tool ## Run only the tests of board-patches/ and dts/
	$(need) lab test
	tests/board/apply.sh
	tests/board/checkpatch.sh
	tests/board/overlays.sh build/memweirctl

replug = EXYNOS_LINUX=$(LINUX) tests/lab/run --kernel exynos4412-source --exact --cpus 4 \
	tests/guest/board-exynos4412.sh

test-hotplug: ## Show the Exynos4412's hotplug fault, and its cure [LINUX=6.1 or 6.12]
	$(need) build lab matrix
	@echo "Linux $(LINUX) as it is: the interrupts go astray"
	$(replug) --env HOTPLUG=loses
	@echo "Linux $(LINUX) with our patch: they stay"
	EXYNOS_PATCH=$(wildcard board-patches/mainline/*.patch) $(replug) --env HOTPLUG=keeps

scan-boards: tool ## Run "dt check" on every Arm board of Linux 6.12; lists them in build/boards.txt
	$(need) lab matrix
	tests/board/scan.sh build/memweirctl build/boards.txt
