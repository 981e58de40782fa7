# SPDX-License-Identifier: GPL-2.0-or-later

ifeq ($(CONFIG_HTMTAP_ASM),y)
OPCODES_LIBS := $(O)/libopcodes.libs
USER_LIBS_y += @$(OPCODES_LIBS)

$(OPCODES_LIBS): user/stream/find-libopcodes
	@mkdir -p $(@D)
	$(Q)sh $< $(CC) $(SYSROOT_FLAGS) $(LDFLAGS) >$@

# binutils 2.39 gave init_disassemble_info() a fourth argument.
$(O)/user/stream/disasm.o: $(OPCODES_LIBS)
$(O)/user/stream/disasm.o: USER_CPPFLAGS += $(shell echo 'fprintf_styled_ftype probe;' | \
	$(CC) $(SYSROOT_FLAGS) -DPACKAGE -include dis-asm.h -fsyntax-only -xc - 2>/dev/null || \
	echo -DLIBOPCODES_HAS_NO_STYLES)
else
USER_LEFT_OUT += user/stream/disasm.c
endif
