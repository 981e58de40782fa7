// SPDX-License-Identifier: GPL-2.0-or-later
/* Linked at the kernel's address, this stands in for vmlinux. */
struct clock {
	long seconds;
	long ticks;
} clock;

void tick(void);

void tick(void)
{
	clock.ticks++;
}
