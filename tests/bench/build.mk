# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: bench

$(O)/bench/perf_method: tests/bench/perf_method.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE $(WARNINGS) -O2 -o $@ $<

# PEER is qtrace-tools' htmdecoder for this machine, and GUEST_PEER the same for ppc64le.
bench: deps
	@$(MAKE) $(JOBS) $(O)/htmtap $(O)/bench/perf_method
	@HTMTAP_BUILD=$(O) PYTHONPATH=tests python3 -m bench $(if $(PEER),--peer '$(PEER)') \
		$(if $(GUEST_PEER),--guest-peer '$(GUEST_PEER)') $(if $(ROUNDS),--rounds $(ROUNDS))
