// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The baseline for `htmtap translate`, by the method of perf's HTM patches: two regular expressions
 * a line, and a scan of the whole map for each address.
 *
 *	perf_method MAP <DECODED >TRANSLATED
 */
#include <endian.h>
#include <err.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RANGES 65536

static struct range {
	uint64_t phys, logical, size;
} ranges[MAX_RANGES];
static size_t range_count;

static void read_map(const char *path)
{
	FILE *file = fopen(path, "rb");
	uint64_t unit[4], left = 0;

	if (!file)
		err(1, "%s", path);
	while (range_count < MAX_RANGES && fread(unit, sizeof(unit), 1, file)) {
		if (!left--)
			left = be64toh(unit[2]);
		else
			ranges[range_count++] =
				(struct range){ be64toh(unit[0]) & INT64_MAX, be64toh(unit[1]),
						be64toh(unit[3]) };
	}
	fclose(file);
}

static uint64_t look_up(uint64_t phys)
{
	for (const struct range *range = ranges; range < ranges + range_count; range++)
		if (phys - range->phys < range->size && range->logical != UINT64_MAX)
			return range->logical + phys - range->phys;
	return 0;
}

int main(int argc, char **argv)
{
	regex_t record, address;
	regmatch_t match[2];
	char line[4096];

	if (argc != 2 || regcomp(&record, "^ *[0-9A-Fa-f]+ : [^ ]+ +([^ ]+)", REG_EXTENDED) ||
	    regcomp(&address, "addr:0x([0-9A-Fa-f]+)", REG_EXTENDED))
		errx(2, "usage: perf_method MAP <DECODED");
	read_map(argv[1]);
	while (fgets(line, sizeof(line), stdin)) {
		if (regexec(&record, line, 2, match, 0))
			continue;
		if (regexec(&address, line, 2, match, 0))
			fputs(line, stdout);
		else
			printf("%.*saddr:0x%" PRIx64 "\t%s", (int)match[0].rm_so, line,
			       look_up(strtoull(line + match[1].rm_so, NULL, 16)),
			       line + match[0].rm_eo);
	}
	return 0;
}
