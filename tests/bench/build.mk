# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: bench

$(O)/bench/perf_method: tests/bench/perf_method.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE $(WARNINGS) -O2 -o $@ $<

$(O)/bench/serial: $(O)/tests/bench/serial.o $(O)/user/main.o $(O)/libhtmtap.a
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS) \
		-Wl,--wrap=sequencer_enter,--wrap=sequencer_leave,--wrap=threads_run,--wrap=chain_init \
		-Wl,--wrap=ring_drain

# PEER is qtrace-tools' htmdecoder for this machine, and GUEST_PEER the same for ppc64le.
# RELEASE is a checkout of an earlier release, in which `make bench` or the guest has run.
bench: deps
	@$(MAKE) $(JOBS) $(O)/htmtap $(O)/bench/perf_method $(O)/bench/serial
	@HTMTAP_BUILD=$(O) PYTHONPATH=tests python3 -m bench $(if $(PEER),--peer '$(PEER)') \
		$(if $(GUEST_PEER),--guest-peer '$(GUEST_PEER)') $(if $(ROUNDS),--rounds $(ROUNDS)) \
		$(if $(RELEASE),--release '$(RELEASE)')
