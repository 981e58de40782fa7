// SPDX-License-Identifier: GPL-2.0-or-later
// Two fibres of Boost.Context take turns. They switch in the same place, and then end.
#include <boost/context/fiber.hpp>

#define APART __attribute__((noipa))
#define ROUNDS 10

using boost::context::fiber;

static volatile long sink;

extern "C" APART void work(int amount)
{
	while (amount--)
		sink = sink + 1;
}

extern "C" APART void resume(fiber &other)
{
	other = std::move(other).resume();
}

extern "C" APART void light(fiber &scheduler)
{
	work(1);
	resume(scheduler);
	work(1);
	sink = sink + 1;
}

extern "C" APART void heavy(fiber &scheduler)
{
	work(10000);
	resume(scheduler);
	work(10000);
	sink = sink + 1;
}

static fiber start(void (*step)(fiber &))
{
	return fiber([step](fiber &&scheduler) {
		for (int i = 0; i < ROUNDS; i++)
			step(scheduler);
		return std::move(scheduler);
	});
}

int main()
{
	fiber one = start(light), other = start(heavy);

	while (one) {
		resume(one);
		resume(other);
	}
}
