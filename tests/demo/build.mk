# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: demo try

demo: deps
	@python3 tests/demo/demo.py

# make try PROGRAM='mine.c ARGUMENT...'
try: deps
	@$(MAKE) $(O)/htmtap
	@HTMTAP=$(O)/htmtap python3 tests/demo/own_program.py $(PROGRAM)
