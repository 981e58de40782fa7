# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make fuzz [FUZZ='map spe'] [FUZZ_SECONDS=600]
#
# One target after another. Its corpus, its log and what it finds stay in $(O)/fuzz.

.PHONY: fuzz fuzz-build fuzz-targets

FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(FUZZ:%=$(O)/tests/fuzz/fuzz_%)

$(FUZZ_TARGETS): %: %.o $(O)/tests/fuzz/fuzz.o $(O)/libhtmtap.a
	$(call say,LD,$@)
	$(Q)$(CC) $(USER_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(USER_LIBS)
-include $(FUZZ_TARGETS:=.d) $(O)/tests/fuzz/fuzz.d

fuzz-targets: $(FUZZ_TARGETS)

fuzz-build: $(O)/htmtap
	@$(MAKE) $(JOBS) O=$(O)/fuzz CC=clang TRIPLET=$(TRIPLET) \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' fuzz-targets
	@PYTHONPATH=tests python3 -m fuzz.seeds $(O)/htmtap $(O)/fuzz/corpus

fuzz: fuzz-build
	@status=0; for name in $(FUZZ); do \
		log=$(O)/fuzz/$$name.log; \
		$(O)/fuzz/tests/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=25 \
			-close_fd_mask=2 -artifact_prefix=$(O)/fuzz/$$name- \
			$(O)/fuzz/corpus/$$name >$$log 2>&1 || status=1; \
		echo "$$name: $$(tail -n 1 $$log)"; \
	done; exit $$status
