// SPDX-License-Identifier: GPL-2.0-or-later
/* Two threads sell through a shared library, which is this file built with -DLIBRARY. */
#include <mutex>
#include <sched.h>
#include <thread>
#include <unistd.h>

namespace shop
{
struct Till {
	std::mutex lock;
	long total;
	long sales;

	long take(long price);
};

#ifdef LIBRARY
long Till::take(long price)
{
	std::lock_guard<std::mutex> guard(lock);

	total += price; // adds
	sales++;
	return total;
}
#else
Till till;

static long with_tax(long price)
{
	long tax = price >> 2;

	return price + tax; // taxed
}

static void sell(long price)
{
	for (int round = 0; round < 3; round++) {
		long due = with_tax(price); // first
		till.take(due); // second
		sched_yield(); // third
	}
}
#endif
}

#ifndef LIBRARY
char receipt[8];

int main()
{
	static const sched_param lowest = { 1 };
	int ends[2];

	shop::till.total = 0;
	/* No tick switches between such threads, so they take turns only where they yield. */
	if (sched_setscheduler(0, SCHED_FIFO, &lowest))
		return 1;
	std::thread one(shop::sell, 100);
	std::thread other(shop::sell, 2000);

	one.join();
	other.join();
	if (pipe(ends) || write(ends[1], "thanks!", sizeof(receipt)) < 0) // writes
		return 1;
	return read(ends[0], receipt, sizeof(receipt)) < 0; // reads
}
#endif
