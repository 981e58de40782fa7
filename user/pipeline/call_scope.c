// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/call_scope.h"

#include "base/message.h"
#include "base/nearest.h"

#define FIRST_CALLS 64

enum match {
	MATCH_UNTRIED,
	MATCH_NO,
	MATCH_YES,
};

/* An element of call_scope.frames */
struct known_frame {
	uint64_t serial_plus_one;
	struct standing standing;
};

void call_scope_init(struct call_scope *scope, const char *pattern)
{
	*scope = (struct call_scope){
		pattern,
		.frames = g_array_new(false, true, sizeof(struct known_frame)),
		.functions = g_array_new(false, true, sizeof(uint8_t)),
		.path = g_ptr_array_new(),
		.calls = g_array_new(false, false, sizeof(struct weak_frame)),
		.most_calls = FIRST_CALLS,
		.names = g_hash_table_new(NULL, NULL),
	};
}

void call_scope_release(struct call_scope *scope)
{
	g_array_unref(scope->frames);
	g_array_unref(scope->functions);
	g_ptr_array_unref(scope->path);
	g_array_unref(scope->calls);
	g_hash_table_unref(scope->names);
}

static bool scope_matches(struct call_scope *scope, const struct function *function)
{
	uint8_t *match;

	if (function->number >= scope->functions->len)
		g_array_set_size(scope->functions, function->number + 1);
	match = &g_array_index(scope->functions, uint8_t, function->number);
	if (*match != MATCH_UNTRIED)
		return *match == MATCH_YES;
	if (function->name)
		g_hash_table_add(scope->names, (void *)function->name);
	*match = (function->sym || !scope->by_name_only) && function_is(function, scope->pattern)
			 ? MATCH_YES
			 : MATCH_NO;
	scope->any_match |= *match == MATCH_YES;
	return *match == MATCH_YES;
}

bool call_scope_is_busy(struct call_scope *scope)
{
	struct weak_frame *calls = (void *)scope->calls->data;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < scope->calls->len; i++)
		if (weak_frame_get(calls[i]))
			calls[kept++] = calls[i];
	g_array_set_size(scope->calls, kept);
	scope->most_calls = MAX(2 * kept, FIRST_CALLS);
	return kept;
}

static struct frame *scope_add_call(struct call_scope *scope, struct frame *call)
{
	struct weak_frame weak = weak_frame_of(call);

	if (scope->calls->len >= scope->most_calls)
		call_scope_is_busy(scope);
	g_array_append_val(scope->calls, weak);
	return call;
}

static struct known_frame *scope_frame(const struct call_scope *scope, const struct frame *frame)
{
	return &g_array_index(scope->frames, struct known_frame, frame->index);
}

/* NULL stands outside. */
static bool scope_knows(const struct call_scope *scope, const struct frame *frame)
{
	return !frame || scope_frame(scope, frame)->serial_plus_one == frame->serial + 1;
}

/* The caller of @frame is known. */
static void scope_learn(struct call_scope *scope, struct frame *frame)
{
	struct standing outer =
		frame->caller ? scope_frame(scope, frame->caller)->standing : (struct standing){};
	bool matches = scope_matches(scope, frame->function);
	bool is_piece = matches && outer.matches &&
			function_continues(frame->function, frame->caller->function);

	*scope_frame(scope, frame) = (struct known_frame){
		frame->serial + 1,
		{
			.call = matches && !outer.inside ? scope_add_call(scope, frame)
							 : outer.call,
			.inside = outer.inside || matches,
			.matches = matches,
			.is_call = matches && !is_piece,
			.interrupts =
				outer.interrupts || (outer.inside && frame->kind > FRAME_SYSCALL),
		},
	};
}

struct standing call_scope_of(struct call_scope *scope, const struct frame *frame)
{
	const struct frame *at = frame;

	if (!frame)
		return (struct standing){};
	if (scope->frames->len < frame->pool->all->len)
		g_array_set_size(scope->frames, frame->pool->all->len);
	if (scope_knows(scope, frame))
		return scope_frame(scope, frame)->standing;
	for (; !scope_knows(scope, at->caller); at = at->caller)
		g_ptr_array_add(scope->path, (void *)at);
	scope_learn(scope, (struct frame *)at);
	while (scope->path->len)
		scope_learn(scope, g_ptr_array_steal_index(scope->path, scope->path->len - 1));
	return scope_frame(scope, frame)->standing;
}

void note_no_call_of(const char *pattern, GHashTable *names)
{
	g_autofree char *nearest = nearest_words(pattern, names);

	note("no function that was counted matches '%s'%s", pattern, nearest);
}

void call_scope_tell(const struct call_scope *scope)
{
	if (!scope->any_match)
		note_no_call_of(scope->pattern, scope->names);
}
