// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls work(), which runs about 2,000 instructions, again and again, with pauses. */
#include <unistd.h>

#define PAUSE_US 3000
#define ROUNDS 285 /* of seven instructions */

/* Only in the first 4 KiB of a page does QEMU notice at once that a probe has gone. */
__attribute__((noipa, aligned(65536))) static void work(void)
{
	for (volatile int i = 0; i < ROUNDS; i++)
		continue;
}

int main(void)
{
	for (;;) {
		work();
		usleep(PAUSE_US);
	}
}
