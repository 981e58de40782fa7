# SPDX-License-Identifier: GPL-2.0-or-later

CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)

# The programs use no kernel struct, so one object serves every kernel of its byte order.
BPF_FLAGS = -target $(if $(filter powerpc64-% ppc64-% s390x-%,$(TRIPLET)),bpfeb,bpfel) -std=gnu11 \
	-Iinclude -idirafter $(SYSROOT)/usr/include -idirafter $(SYSROOT)/usr/include/$(TRIPLET) \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SKELETON := $(O)/include/htmtap.skel.h

$(O)/bpf/htmtap.bpf.o: bpf/htmtap.bpf.c
	$(call say,BPF,$@)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -O2 -g -ffile-prefix-map=$(CURDIR)=. -MMD -MP -c -o $@ $<

# `gen object` drops the DWARF, and keeps the BTF.
$(SKELETON): $(O)/bpf/htmtap.bpf.o
	$(call say,SKEL,$@)
	@mkdir -p $(@D)
	@$(BPFTOOL) version >/dev/null 2>&1 || { echo "$(BPFTOOL) does not run; install bpftool," \
		"on Ubuntu linux-tools-$$(uname -r), or name one with BPFTOOL=" >&2; exit 1; }
	$(Q)$(BPFTOOL) gen object $(O)/bpf/linked.o $<
	$(Q)$(BPFTOOL) gen skeleton $(O)/bpf/linked.o name htmtap_bpf >$@

$(O)/user/device/ring.o: $(SKELETON)

-include $(O)/bpf/htmtap.bpf.d
