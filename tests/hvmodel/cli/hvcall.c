// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes one H_HTM call with the given registers, to test the model itself. */
#include <err.h>
#include <stdio.h>

#include "client.h"

int main(int argc, char **argv)
{
	static char reply[HVMODEL_BUFFER_SIZE];
	struct hvmodel_call call = { 0 };

	if (argc != 7)
		errx(EXIT_USAGE,
		     "usage: hvcall FLAGS TARGET OPERATION P1 P2 P3\n"
		     "A P1 of @OFFSET points into a buffer, and P2 bytes from there are printed.\n"
		     "The return code goes to standard error.");
	call.flags = parse_number(argv[1]);
	call.target = parse_number(argv[2]);
	call.operation = parse_number(argv[3]);
	if (*argv[4] == '@') {
		call.reply = (unsigned long)reply;
		argv[4]++;
	}
	for (int i = 0; i < 3; i++)
		call.p[i] = parse_number(argv[4 + i]);
	fprintf(stderr, "%ld\n", model_call(call));
	return call.reply && fwrite(reply, 1, call.p[1], stdout) != call.p[1];
}
