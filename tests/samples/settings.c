// SPDX-License-Identifier: GPL-2.0-or-later
/* Variables to select and functions to list. Tests lay its instructions out, and do not run it. */
struct settings {
	char name[24];
	long *limit;
	union {
		long raw;
	};
	struct {
		int hits;
		int misses;
	} table[4];
} settings;

int matrix[3][4];

static inline long square(long x)
{
	return x * x;
}

__attribute__((noipa)) long use(void)
{
	return *settings.limit;
}

__attribute__((noipa)) long sum(long count)
{
	long total = 0;

	while (count--)
		total += square(count);
	return total;
}

int main(void)
{
	return use() + sum(3);
}
