# SPDX-License-Identifier: GPL-2.0-or-later
# What `htmtap gdb` has gdb do once it has connected. helper.py follows.

# The server has said why it failed.
if $_thread == 0
	quit 1
end

# A whole line of the stack is seldom known, and no signal can reach a trace.
set stack-cache off
handle all nopass

# Leaving harms nothing.
define hook-quit
	set confirm off
end

