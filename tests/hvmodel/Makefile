# SPDX-License-Identifier: GPL-2.0-or-later
# The hypervisor model. tests/guest/build.py passes O, CROSS_COMPILE and, for the module, KDIR.

FLAGS := -O2 -Wall -Wextra -Wno-unused-parameter -Werror -D_GNU_SOURCE
CLIENT := cli/client.c cli/save.c cli/scatter.c
MODULE := control.h mailbox.h $(wildcard module/*)

.PHONY: all module
all: $(O)/hvcall $(O)/hvmodel $(O)/hvmodel.so
module: $(O)/hvmodel/hvmodel.ko

$(O)/hvcall $(O)/hvmodel: $(O)/%: cli/%.c $(CLIENT) cli/client.h control.h mailbox.h
	$(CROSS_COMPILE)gcc $(FLAGS) -o $@ $< $(CLIENT)

$(O)/hvmodel.so: $(wildcard plugin/*) mailbox.h ../lib/encode.h
	gcc $(FLAGS) -flto -shared -fPIC -fvisibility=hidden -pthread -o $@ $(filter %.c,$^)

# kbuild has an O= of its own. And it writes beside the sources, so it gets links to them.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
$(O)/hvmodel/hvmodel.ko: $(MODULE) $(wildcard $(KDIR)/.config $(KDIR)/Module.symvers)
	mkdir -p $(@D)
	ln -sf $(abspath $(MODULE)) $(@D)
	$(MAKE) -C $(KDIR) M=$(@D) ARCH=powerpc modules
	touch $@
