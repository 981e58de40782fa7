// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * on_terminal TEXT COMMAND...: runs COMMAND with a terminal as its input, on which TEXT is typed.
 */
#include <pty.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int keyboard, terminal;

	if (argc < 3 || openpty(&keyboard, &terminal, NULL, NULL, NULL) ||
	    write(keyboard, argv[1], strlen(argv[1])) < 0 || dup2(terminal, STDIN_FILENO) < 0)
		return 125;
	execvp(argv[2], argv + 2);
	return 127;
}
