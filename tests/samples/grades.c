// SPDX-License-Identifier: GPL-2.0-or-later
/* Loops, branches, and code that never runs. Tests run it, and compare its coverage with gcov's. */
#include <stdlib.h>

#define KEPT __attribute__((noipa))

static long tally[3];

KEPT static int never(int score)
{
	tally[2] += score;
	return -1;
}

KEPT static int grade(int score)
{
	if (score < 0)
		return never(score);
	if (score % 3 == 0)
		return 1;
	return 0;
}

KEPT static void count(int score)
{
	tally[grade(score)]++;
	free(getenv("no such variable"));
}

int main(void)
{
	for (int score = 0; score < 100; score++)
		count(score);
	while (tally[0] > 60)
		tally[0] -= 2;
	return tally[1] != 34;
}
