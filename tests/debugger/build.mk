# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: test-gdb

# Compares a thousand of gdb's backtraces in CPython with the reader's stacks, which takes minutes.
test-gdb:
	@$(MAKE) test T=debugger
