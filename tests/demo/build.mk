# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: demo

demo: deps
	@python3 tests/demo/demo.py
