# SPDX-License-Identifier: GPL-2.0-only
# The front door. "make help" lists the targets that have a ## comment.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD_JOBS ?= $(shell nproc)

MAKEFLAGS += --no-print-directory
# Lets checkouts in different folders share what ccache holds.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

need = @packaging/install-packages
generator = $(if $(wildcard build/CMakeCache.txt),,$(if $(shell command -v ninja),-G Ninja))
configure = cmake -S . -B build $(generator) --log-level=WARNING
kbuild = $(MAKE) -C "$(KDIR)" M="$(CURDIR)/module"
have_headers = $(wildcard $(KDIR)/Makefile)
no_headers = no kernel headers in $(KDIR): install linux-headers-$(shell uname -r), or set KDIR

.NOTPARALLEL:
.PHONY: all deps tool module static install install-tool install-unit install-module deb clean help
.PHONY: demo test test-unit test-fuzz test-matrix test-debug test-stress
.PHONY: test-newest test-install tool-under-test lint bench

all: tool ## Build build/memweirctl, and the module if the kernel's headers are there
	@$(if $(have_headers),$(MAKE) module,echo "Module not built: $(no_headers)")

deps: ## Install the Debian packages that the build needs, the kernel's headers among them
	$(need) $(if $(have_headers),,--headers) build

tool: ## Build build/memweirctl
	@$(configure) || { echo "On Debian, 'make deps' installs what is needed." >&2; exit 1; }
	@cmake --build build -j $(BUILD_JOBS) --target memweirctl control-loop

module: ## Build module/memweir.ko [KDIR= ARCH= CROSS_COMPILE=]
	$(if $(have_headers),,$(error $(no_headers)))
	+$(kbuild) modules

static: ## Cross-build a static memweirctl for arm64 and armhf, in build/static
	$(need) lab matrix
	@packaging/build-static build/static arm64 armhf

install: install-tool install-unit ## Install tool, service and module [PREFIX= DESTDIR= KDIR=]
	@$(if $(have_headers),$(MAKE) install-module,echo "Module not installed: $(no_headers)")

install-tool: tool
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"

install-unit:
	mkdir -p "$(DESTDIR)$(UNITDIR)"
	sed 's|@BINDIR@|$(PREFIX)/bin|' packaging/memweir.service.in >"$(DESTDIR)$(UNITDIR)/memweir.service"

install-module: module
	+$(kbuild) INSTALL_MOD_PATH="$(DESTDIR)" modules_install
	@$(if $(DESTDIR),,depmod -a $$(modinfo -F vermagic module/memweir.ko | cut -d ' ' -f 1))

deb: ## Build the DKMS and tools packages, in build/deb
	$(need) build deb
	packaging/build-deb build/deb

demo: ## Watch a memory hog being limited, in an emulator
	$(need) lab
	@tests/lab/demo/run

test: test-unit test-fuzz ## Run the host's tests, and the guest tests on one kernel
	$(need) lab
	tests/lab/selftest
	tests/guest/run --tier test

# Tests install what they need; "make tool" installs nothing.
tool-under-test:
	$(need) build
	@$(MAKE) tool

test-unit: ## Run only the host's unit tests
	$(need) build test
	@$(configure) -DMEMWEIR_TESTS=ON
	@cmake --build build -j $(BUILD_JOBS)
	ctest --test-dir build -j $(BUILD_JOBS) --output-on-failure --no-tests=error

test-fuzz: ## Run only the fuzzers, briefly
	$(need) build test
	@CC=clang CXX=clang++ cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DMEMWEIR_FUZZ=ON
	@cmake --build build/fuzz -j $(BUILD_JOBS) --target fuzzers
	ctest --test-dir build/fuzz -j $(BUILD_JOBS) --output-on-failure --no-tests=error

test-matrix: ## Run the guest tests on every kernel and architecture
	$(need) build lab matrix
	tests/guest/run --tier matrix

test-debug: ## Run them on a kernel with lockdep, KASAN and kmemleak
	$(need) lab matrix
	tests/guest/run --tier debug

test-stress: ## Run the long forms of the guest tests
	$(need) lab
	tests/guest/run --tier stress

test-newest: ## Build the tool on Debian 13, and the module for the newest kernel
	$(need) lab matrix root newest
	tests/install/newest

test-install: ## Try the packages and make install in clean Debian 12 and 13 guests
	$(need) lab root install-test
	tests/install/run bookworm
	tests/install/run trixie

lint: ## Check all code [CHECKS="spdx versions layers shell format checkpatch kernel tidy"]
	$(need) build test lab lint
	@$(configure) -DMEMWEIR_TESTS=ON
	@tests/lint/run $(CHECKS)

bench: ## Measure cost and accuracy in instructions [PEER=path/to/memguard.ko]
	$(need) lab
	PEER="$(PEER)" tests/bench/run

clean: ## Remove what was built here; the lab's cache stays
	rm -rf build
	+$(if $(have_headers),$(kbuild) clean)

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

# The instrumentation library and the GDB commands: see docs/instrumentation.md and debugging.md.

.PHONY: test-app test-gdb lint-python

test: test-app
test-matrix: test-gdb
lint: $(if $(CHECKS),,lint-python)

test-app: tool-under-test ## Run only the tests of the instrumentation library
	$(need) test app trace lab matrix
	tests/host/app/sites.sh
	tests/host/app/rings.sh
	tests/host/app/record.sh
	tests/host/app/lab.sh
	tests/host/app/sdk.sh

test-gdb: tool-under-test ## Test the GDB commands on a halted guest; downloads a kernel's debug package
	$(need) lab app
	tests/host/app/gdb.sh

lint-python:
	$(need) app
	flake8 --max-line-length 100 userspace/trace/gdb
	mypy --strict --cache-dir build/mypy userspace/trace/gdb

# Board patches, overlays and device trees: see docs/boards.md.

LINUX ?= 6.1

.PHONY: test-board test-hotplug scan-boards

test: test-board

test-board: tool-under-test ## Run only the tests of board-patches/ and dts/
	$(need) lab test
	tests/host/board/apply.sh
	tests/host/board/checkpatch.sh
	tests/host/board/overlays.sh build/memweirctl

replug = EXYNOS_LINUX=$(LINUX) tests/lab/run --kernel exynos4412-source --exact --cpus 4 \
	tests/guest/board-exynos4412.sh

test-hotplug: ## Show the Exynos4412's hotplug fault, and its cure [LINUX=6.1 or 6.12]
	$(need) build lab matrix
	@echo "Linux $(LINUX) as it is: the interrupts go astray"
	$(replug) --env HOTPLUG=loses
	@echo "Linux $(LINUX) with our patch: they stay"
	EXYNOS_PATCH=$(wildcard board-patches/mainline/*.patch) $(replug) --env HOTPLUG=keeps

scan-boards: tool-under-test ## Run "dt check" on every Arm board of Linux 6.12; lists them in build/boards.txt
	$(need) lab matrix
	tests/host/board/scan.sh build/memweirctl build/boards.txt

# Recordings, as other programs read them: see docs/tracing.md.

.PHONY: test-trace test-browser

test: test-trace

test-trace: tool-under-test ## Run only the tests of trace export and trace serve
	$(need) trace
	tests/host/trace/readers.sh build/memweirctl
	tests/host/trace/serve.sh build/memweirctl

test-browser: tool-under-test ## Open a trace in Perfetto's UI, in Chromium; takes build/perfetto.png
	$(need) trace browser
	tests/host/trace/browser.js build/memweirctl tests/host/trace/version-1.trace build/perfetto.png
