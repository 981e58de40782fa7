# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: test-install

# Builds from nothing, once under emulation: too slow for CI.
test-install:
	@tests/deps git proot
	@python3 tests/run.py $(or $(T),install)
