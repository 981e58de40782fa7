// SPDX-License-Identifier: GPL-2.0-or-later
// A correct program that uses the heap through the standard library, from two threads.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace
{
std::mutex lock;
std::deque<std::shared_ptr<std::string>> queue;

__attribute__((noipa)) void produce(int count)
{
	for (int i = 0; i < count; i++) {
		auto text = std::make_shared<std::string>(i % 70, 'a' + i % 26);
		std::lock_guard<std::mutex> guard(lock);

		queue.push_back(text);
	}
}

__attribute__((noipa)) size_t tally()
{
	std::map<std::string, std::vector<size_t>> sorted;
	std::unordered_map<size_t, std::list<std::string>> by_length;

	for (; !queue.empty(); queue.pop_front()) {
		const std::string &text = *queue.front();

		sorted[text].push_back(text.size());
		by_length[text.size()].push_back(text + text);
	}
	try {
		return sorted.at("missing").size();
	} catch (const std::out_of_range &) {
		return sorted.size() + by_length.size();
	}
}
} // namespace

int main()
{
	std::thread first(produce, 200), second(produce, 300);

	first.join();
	second.join();
	std::printf("%zu\n", tally());
}
