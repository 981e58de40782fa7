# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's own programs. build.py passes O and CROSS_COMPILE.

$(O)/agent: agent.c
	$(CROSS_COMPILE)gcc -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -pthread -o $@ $<
