# SPDX-License-Identifier: GPL-2.0-only
# The instrumentation library and the GDB commands: see docs/instrumentation.md and debugging.md.

.PHONY: test-app test-gdb lint-python

test: test-app
test-matrix: test-gdb
lint: $(if $(CHECKS),,lint-python)

test-app: tool ## Run only the tests of the instrumentation library
	$(need) test app trace lab matrix
	tests/app/sites.sh
	tests/app/rings.sh
	tests/app/record.sh
	tests/app/lab.sh

test-gdb: tool ## Test the GDB commands on a halted guest; downloads a kernel's debug package
	$(need) lab app
	tests/app/gdb.sh

lint-python:
	$(need) app
	flake8 --max-line-length 100 gdb
	mypy --strict --cache-dir build/mypy gdb
