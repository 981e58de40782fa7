# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: deps test test-debug test-kernels test-newest test-quiet units programs

deps:
	@tests/deps

UNITS := $(patsubst %.c,$(O)/%,$(wildcard tests/unit/test_*.c))
TOOLS := $(patsubst %.c,$(O)/%,$(wildcard tests/tools/*.c))

$(O)/tests/%.o: CPPFLAGS += -Itests
$(UNITS) $(TOOLS): %: %.o $(O)/libhtmtap.a
	$(call say,LD,$@)
	$(Q)$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)
-include $(UNITS:=.d) $(TOOLS:=.d)

units: $(UNITS) $(TOOLS)

# What the guest traces: dynamically linked PIEs with DWARF
PROGRAMS := $(patsubst tests/%.c,$(O)/%,$(wildcard tests/programs/*.c))

$(O)/programs/%: tests/programs/%.c include/htmtap/mark.h include/htmtap/abi.h
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SYSROOT_FLAGS) -D_GNU_SOURCE -Iinclude $(WARNINGS) -O2 -g -fPIE -pie -pthread -o $@ $<

programs: $(PROGRAMS)

# Lint and the tests share this build, and the guest's. Both are made with WERROR=1.
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
CHECKED := O=$(O)/asan WERROR=1 CFLAGS='$(SANITIZE)'
JOBS := -j$(shell nproc)

# T= selects suites or files: make test T='unit tests/cli/test_tail.py'
test: deps
	@$(MAKE) $(JOBS) $(O)/htmtap
	@$(MAKE) $(JOBS) $(CHECKED) $(O)/asan/htmtap units
	@HTMTAP_BUILD=$(O) python3 tests/run.py $(T)

# All the guest's tests on other kernels. These are too slow for CI.
test-debug test-newest: test-%:
	@tests/guest/path --kernel $* vmlinux >/dev/null
	@HTMTAP_KERNEL=$* $(MAKE) test T=live

test-kernels:
	@HTMTAP_KERNEL=6.1 $(MAKE) test T=live
	@HTMTAP_KERNEL=6.12-4k $(MAKE) test T=live
	@HTMTAP_MMU=hash $(MAKE) test T=live

# The tests of --freeze and of real programs, with those that are slow, or need a host with nothing else to do
test-quiet:
	@HTMTAP_QUIET_HOST=1 $(MAKE) test T='tests/live/test_freeze.py tests/live/test_real_programs.py'

include tests/lint.mk $(wildcard tests/*/build.mk)
