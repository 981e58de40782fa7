# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: test-truth

# Compares values with QEMU's registers over more than ten million instructions, which takes minutes.
test-truth:
	@$(MAKE) test T=truth
