# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: lint lint-all lint-format lint-layers lint-scripts lint-sparse lint-bpf lint-kernel format

find_files = $(sort $(shell find $(1) -type f -name '$(2)' 2>/dev/null))
C_FILES = $(call find_files,include kmod bpf user tests,*.[ch])
SHELL_FILES = $(shell grep -rlE -m1 '^(.!/bin/(ba)?sh|. shellcheck shell=)' .ci kmod user tests)
GO_FILES = $(call find_files,tests,*.go)
PYTHON_FILES = $(call find_files,tests,*.py) tests/guest/run tests/guest/path

KERNEL_SOURCES = $(wildcard kmod/*.c kmod/common/*.c tests/hvmodel/module/*.c tests/modules/*.c)
BPF_SOURCES = $(call find_files,bpf tests,*.bpf.c)
HOST_SOURCES = $(filter-out $(KERNEL_SOURCES) $(BPF_SOURCES) $(USER_LEFT_OUT),$(call find_files,user tests,*.c))

# How far clang-tidy follows the paths of one function. Its own 225000 takes five times as long.
NODES ?= 25000
ANALYZER := -Xclang -analyzer-config -Xclang max-nodes=$(NODES)

lint: deps
	@$(MAKE) $(JOBS) -k $(CHECKED) lint-all

lint-all: lint-kernel lint-format lint-layers lint-scripts lint-bpf lint-sparse $(O)/htmtap $(HOST_SOURCES:%=$(O)/%.tidy)

format:
	$(Q)clang-format -i $(C_FILES)

lint-format:
	$(call say,FORMAT,'C files')
	$(Q)clang-format --dry-run -Werror $(C_FILES)

lint-layers:
	$(call say,CHECK,'the layers')
	$(Q)python3 tests/layers.py

lint-scripts:
	$(call say,CHECK,'scripts')
	$(Q)shellcheck -x $(SHELL_FILES)
	$(Q)! gofmt -l $(GO_FILES) | grep .
	$(Q)for file in $(GO_FILES); do go vet $$file || exit; done
	$(Q)flake8 $(PYTHON_FILES)
	$(Q)mypy --strict --no-error-summary --cache-dir $(O)/mypy tests/*.py tests/bench tests/guest tests/lib
	$(Q)cat user/render/page/*.js | NODE_PATH=/usr/share/nodejs \
		eslint --format unix --stdin --stdin-filename user/render/page/all.js

# The BPF skeleton in ring.c is one string, longer than sparse can take.
# sparse lacks __has_include, without which glibc falls back on an old struct statx.
lint-sparse: $(CONFIG_H)
	$(call say,SPARSE,'the reader')
	$(Q)for file in $(filter-out user/device/ring.c,$(USER_SOURCES)) user/main.c; do \
		sparse -Wsparse-error -gcc-base-dir $$($(CC) -print-file-name=) '-D__has_include(x)=1' \
			$(USER_CPPFLAGS) $$file || exit; \
	done

lint-bpf:
	$(call say,TIDY,'the BPF programs')
	$(Q)clang-tidy --quiet $(BPF_SOURCES) -- $(BPF_FLAGS) $(ANALYZER) 2>/dev/null

# Builds all that the guest runs, and checks its modules. clang-tidy takes kbuild's paths and
# macros, not gcc's other flags.
lint-kernel: MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
lint-kernel: GUEST_KDIR = "$$(tests/guest/path kdir)"
lint-kernel:
	$(call say,CHECK,'the modules')
	$(Q)output=$$(tests/guest/path modules) && \
		$(MAKE) -s O="$$output" CROSS_COMPILE=powerpc64le-linux-gnu- KDIR=$(GUEST_KDIR) \
		C=2 CF=-Wsparse-error module && cp -rT tests/modules "$$output/tests" && \
		$(MAKE) -s -C $(GUEST_KDIR) M="$$output/tests" ARCH=powerpc \
		CROSS_COMPILE=powerpc64le-linux-gnu- C=2 CF=-Wsparse-error modules && \
		flags=$$(head -n 1 "$$output/kmod/.main.o.cmd" | \
		grep -oE ' (-I ?/|-I\./|-include |-D(__KERNEL__|MODULE|HAVE_))[^ ]*') && cd $(GUEST_KDIR) && \
		clang-tidy --quiet $(abspath $(KERNEL_SOURCES)) -- --target=powerpc64le-linux-gnu \
		-std=gnu11 -nostdinc -w $$flags -I$(CURDIR)/tests/hvmodel -DCONFIG_CC_IS_CLANG \
		-DKBUILD_MODNAME='"htmtap"' $(ANALYZER) 2>/dev/null

# The objects bring the generated headers, and the dependencies on all others.
$(O)/%.c.tidy: %.c .clang-tidy $(O)/libhtmtap.a
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(USER_CPPFLAGS) -Itests $(ANALYZER) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@
