// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/crash.h"
#include "render/listed.h"

static void json_address(struct json *json, const char *key, uint64_t address)
{
	if (address)
		json_hex(json, key, address);
}

static void json_executed(struct json *json, const char *key, const struct executed *executed)
{
	json_open(json, key, '{');
	json_number(json, "seq", executed->seq);
	json_number(json, "count", executed->count);
	json_address(json, "ip", executed->ip);
	json_listed(json, &executed->listed);
	json_address(json, "target", executed->target);
	json_string(json, "target_sym", executed->listed.names.target_sym);
	json_close(json, '}');
}

static void json_stack(struct json *json, const struct crash *crash, struct listing *listing)
{
	json_open(json, "stack", '[');
	for (unsigned int i = 0; i < crash->stack->len; i++) {
		struct crash_frame frame = crash_frame_at(crash, i, listing);

		json_open(json, NULL, '{');
		json_string(json, "sym", frame.sym);
		json_string(json, "name", frame.words);
		json_string(json, "dso", frame.dso);
		json_address(json, "ip", frame.ip);
		json_string(json, "srcline", frame.srcline);
		json_close(json, '}');
	}
	json_close(json, ']');
	if (crash->stack_is_cut)
		json_bool(json, "stack_cut", true);
}

static void json_handler(struct json *json, const struct handler *handler, struct listing *listing)
{
	static const char *const ends[] = { "signal", "exit", "return", "fault" };

	json_open(json, "handler", '{');
	json_string(json, "sym", handler->function.sym);
	json_string(json, "name", handler->function.words);
	json_string(json, "dso", handler->function.dso);
	json_string(json, "end", ends[handler->end]);
	if (handler->at)
		json_stack(json, handler->at, listing);
	json_close(json, '}');
}

void out_crash_json(struct out *out, const struct crash *crash, unsigned int signal,
		    struct listing *listing)
{
	struct json json = json_line(out, "row");
	struct listed listed;

	json_string(&json, "source", crash->source);
	json_number(&json, "window", crash->window);
	if (crash->task) {
		json_number(&json, "pid", crash->task->pid);
		json_number(&json, "tid", crash->task->tid);
		json_string(&json, "comm", crash->task->comm);
	}
	json_nonzero(&json, "signal", signal);
	json_string(&json, "cause", crash->cause);
	json_bool(&json, "fault", crash->is_fault);
	json_address(&json, "ip", crash->ip);
	if (crash_instruction(crash, listing, &listed))
		json_listed(&json, &listed);
	if (crash->has_last)
		json_executed(&json, "last", &crash->last);
	json_stack(&json, crash, listing);
	json_open(&json, "branches", '[');
	for (unsigned int i = 0; i < crash->branches->len; i++)
		json_executed(&json, NULL, &g_array_index(crash->branches, struct executed, i));
	json_close(&json, ']');
	if (crash->handler.function.words)
		json_handler(&json, &crash->handler, listing);
	json_end_line(&json);
}
