# SPDX-License-Identifier: GPL-2.0-or-later

# The assembler includes these, so the compiler does not list them.
$(O)/user/gdb/launch.o: user/gdb/helper.gdb user/gdb/helper.py
