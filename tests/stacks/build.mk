# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: test-stacks

# Follows the stacks of servers, interpreters, and Go and Rust programs in the guest, which takes minutes.
test-stacks:
	@tests/deps rustc
	@$(MAKE) test T=stacks
