# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: lint lint-all lint-format lint-scripts lint-werror format

find_files = $(sort $(shell find $(1) -type f -name '$(2)' 2>/dev/null))
C_FILES = $(call find_files,include kmod bpf user tests,*.[ch])
SHELL_FILES = $(shell grep -rlE -m1 '^(.!/bin/(ba)?sh|. shellcheck shell=)' .ci kmod user tests)
PYTHON_FILES = $(call find_files,tests,*.py)

# Built by kbuild or for POWER alone, so checked with other flags
KERNEL_SOURCES = $(shell grep -rlE '^.include <linux/(module|slab|mm|kernel)\.h>' --include=*.c tests) $(wildcard kmod/*.c)
HOST_SOURCES = $(filter-out $(KERNEL_SOURCES) $(USER_LEFT_OUT),$(call find_files,user tests,*.c))

lint: deps
	@$(MAKE) $(JOBS) -k O=$(O)/lint WERROR=1 lint-all

lint-all: lint-format lint-scripts $(O)/htmtap $(HOST_SOURCES:%=$(O)/%.tidy)

format:
	$(Q)clang-format -i $(C_FILES)

lint-format:
	$(call say,FORMAT,'C files')
	$(Q)clang-format --dry-run -Werror $(C_FILES)

lint-scripts:
	$(call say,CHECK,'scripts')
	$(Q)shellcheck -x $(SHELL_FILES)
	$(Q)flake8 $(PYTHON_FILES)
	$(Q)NODE_PATH=/usr/share/nodejs eslint --format unix user/report/page

# The objects bring the generated headers, and the dependencies on all others.
$(O)/%.c.tidy: %.c .clang-tidy $(O)/libhtmtap.a
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(USER_CPPFLAGS) -Itests >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@
