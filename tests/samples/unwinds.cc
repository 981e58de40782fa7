// SPDX-License-Identifier: GPL-2.0-or-later
// Exceptions that leave a recursion. The call at depth 1 has a destructor to run, and the one at
// depth 0 has the handler. The deeper ones have neither.
#define APART __attribute__((noipa))
#define ROUNDS 3
#define DEPTH 5

static volatile long sink;

struct Guard {
	APART ~Guard()
	{
		sink = sink + 1;
	}
};

extern "C" APART void landed()
{
	sink = sink + 2;
}

extern "C" APART void descend(int depth)
{
	if (depth == DEPTH)
		throw depth;
	if (depth == 0) {
		try {
			descend(1);
		} catch (int) {
			landed();
		}
	} else if (depth == 1) {
		Guard guard;

		descend(2);
	} else {
		descend(depth + 1);
	}
	sink = sink + 1;
}

int main()
{
	for (int i = 0; i < ROUNDS; i++)
		descend(0);
}
