# SPDX-License-Identifier: GPL-2.0-or-later
# The example of docs/abi.md: make observer

.PHONY: observer

observer: $(O)/observer

$(O)/tests/observer/observer.bpf.o: tests/observer/observer.bpf.c $(wildcard include/htmtap/*.h)
	$(call say,BPF,$@)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -O2 -g -c -o $@ $<

$(O)/include/observer.skel.h: $(O)/tests/observer/observer.bpf.o
	$(call say,SKEL,$@)
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name observer_bpf >$@

$(O)/observer: tests/observer/observer.c $(O)/include/observer.skel.h $(CONFIG_H)
	$(call say,CC,$@)
	$(Q)$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $< $(shell $(PKG_CONFIG) --libs libbpf)

$(O)/tests/observer/observer.c.tidy: $(O)/include/observer.skel.h
