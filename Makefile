# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make          the reader; on POWER, the module too
#   make deps     install what building and testing need (Debian)
#   make demo     trace a program live in an emulated POWER guest
#   make test, make lint, make bench
#
# O= is the output folder. To cross-build, set CROSS_COMPILE= and SYSROOT=, and KDIR= for the module.

VERSION := 0.3.0
O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
AR := $(CROSS_COMPILE)ar
CFLAGS ?= -O2 -g
TRIPLET := $(shell $(CC) -dumpmachine 2>/dev/null)

MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:
.PHONY: all clean FORCE

Q := $(if $(V),,@)
say = @printf '  %-7s %s\n' $(1) $(2) >&2

all: $(O)/htmtap $(if $(filter powerpc64%,$(TRIPLET))$(filter ppc64%,$(TRIPLET)),module)

clean:
	rm -rf $(O)

# Options: the command line wins over .config, and that over Kconfig's defaults.

-include .config

SYSROOT_FLAGS := $(if $(SYSROOT),--sysroot=$(SYSROOT) -isystem $(SYSROOT)/usr/include/$(TRIPLET) \
	-L$(SYSROOT)/usr/lib/$(TRIPLET) -Wl$(shell echo ,)-rpath-link=$(SYSROOT)/usr/lib/$(TRIPLET):$(SYSROOT)/lib/$(TRIPLET))
have_header = $(shell $(CC) $(SYSROOT_FLAGS) -DPACKAGE -include $(1) -E -xc /dev/null >/dev/null 2>&1 && echo y)
CONFIG_HAVE_LIBOPCODES := $(call have_header,dis-asm.h)
CONFIG_HAVE_LIBIPT := $(if $(filter x86_64%,$(TRIPLET)),$(call have_header,intel-pt.h))

OPTIONS := $(shell awk '$$1 == "config" { print $$2 }' Kconfig)
kconfig = $(shell awk '$$1 == "config" { on = $$2 == "$(1)" } on && $$1 == "$(2)" { print $$NF }' Kconfig)
unmet = $(foreach need,$(call kconfig,$(1),depends),$(if $(filter y,$(CONFIG_$(need))),,$(need)))
define settle
$(if $(and $(filter y,$(CONFIG_$(1))),$(call unmet,$(1))),$(error CONFIG_$(1)=y needs $(call unmet,$(1))))
ifndef CONFIG_$(1)
CONFIG_$(1) := $(if $(call unmet,$(1)),n,$(call kconfig,$(1),default))
endif
endef
$(foreach option,$(OPTIONS),$(eval $(call settle,$(option))))
ENABLED := $(foreach option,$(OPTIONS),$(if $(filter y,$(CONFIG_$(option))),CONFIG_$(option)))

# Rewritten only when it would change, so that only then everything is rebuilt.
CONFIG_H := $(O)/include/htmtap_config.h
$(CONFIG_H): FORCE
	@mkdir -p $(@D)
	@{ echo '#define HTMTAP_VERSION "$(VERSION)"'; \
	   for option in $(ENABLED); do echo "#define $$option 1"; done; } >$@.$$$$; \
	   if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

# A source package may leave parts out: the one for DKMS has only kmod/.
include $(wildcard kmod/build.mk bpf/build.mk user/build.mk user/packaging/build.mk tests/build.mk)
