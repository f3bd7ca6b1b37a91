# SPDX-License-Identifier: GPL-2.0-only
# Recordings, as other programs read them: see docs/tracing.md.

.PHONY: test-trace test-browser

test: test-trace

test-trace: tool ## Run only the tests of trace export and trace serve
	$(need) trace
	tests/trace/readers.sh build/memweirctl
	tests/trace/serve.sh build/memweirctl

test-browser: tool ## Open a trace in Perfetto's UI, in Chromium; takes build/perfetto.png
	$(need) trace browser
	tests/trace/browser.js build/memweirctl tests/trace/version-1.trace build/perfetto.png
