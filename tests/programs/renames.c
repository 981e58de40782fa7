// SPDX-License-Identifier: GPL-2.0-or-later
/* Names itself "0", "1" and so on, up to the count that it is given. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	char name[24];

	for (long number = 0; number < count; number++) {
		snprintf(name, sizeof(name), "%ld", number);
		if (prctl(PR_SET_NAME, name))
			return 1;
	}
	return 0;
}
