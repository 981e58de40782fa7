// SPDX-License-Identifier: GPL-2.0-or-later
// Two threads fill a shared map. Their code is inlined into std::thread's.
#include <map>
#include <mutex>
#include <string>
#include <thread>

static std::mutex lock;
static std::map<int, std::string> words;

int main()
{
	auto fill = [](int first) {
		for (int i = first; i < first + 20; i++) {
			std::lock_guard<std::mutex> guard(lock);

			words.try_emplace(i); // the nodes
		}
	};
	std::thread one(fill, 0), other(fill, 100);

	one.join();
	other.join();
}
