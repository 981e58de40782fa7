# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: test-gdb

# Compares gdb's backtraces with the reader's stacks, and its values with QEMU's. It takes minutes.
test-gdb:
	@$(MAKE) test T=debugger
