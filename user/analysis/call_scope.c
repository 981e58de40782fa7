// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/call_scope.h"

#include "base/message.h"
#include "base/nearest.h"

void call_scope_init(struct call_scope *scope, const char *pattern)
{
	*scope = (struct call_scope){ pattern, g_array_new(false, true, sizeof(struct standing)),
				      g_ptr_array_new(), g_hash_table_new(NULL, NULL) };
}

void call_scope_release(struct call_scope *scope)
{
	g_array_unref(scope->nodes);
	g_ptr_array_unref(scope->path);
	g_hash_table_unref(scope->names);
}

static struct standing *scope_node(const struct call_scope *scope, const struct frame *frame)
{
	return &g_array_index(scope->nodes, struct standing, frame->node);
}

static void scope_learn(struct call_scope *scope, const struct frame *frame)
{
	struct standing outer =
		frame->caller ? *scope_node(scope, frame->caller) : (struct standing){};
	const struct function *function = frame->function;
	bool matches = function_is(function, scope->pattern);
	bool is_piece = matches && frame->caller && outer.matches &&
			function_continues(function, frame->caller->function);

	*scope_node(scope, frame) = (struct standing){
		.call_depth = outer.inside ? outer.call_depth : frame->depth,
		.known = true,
		.matches = matches,
		.is_call = matches && !is_piece,
		.inside = outer.inside || matches,
		.interrupts = outer.interrupts || (outer.inside && frame->kind > FRAME_SYSCALL),
	};
	scope->any_match |= matches;
	if (function->name)
		g_hash_table_add(scope->names, (void *)function->name);
}

struct standing call_scope_of(struct call_scope *scope, const struct frame *frame)
{
	/* A caller's node is older, so it has a lower number. */
	if (frame->node >= scope->nodes->len)
		g_array_set_size(scope->nodes, frame->node + 1);
	for (const struct frame *at = frame; at && !scope_node(scope, at)->known; at = at->caller)
		g_ptr_array_add(scope->path, (void *)at);
	while (scope->path->len)
		scope_learn(scope, g_ptr_array_steal_index(scope->path, scope->path->len - 1));
	return *scope_node(scope, frame);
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
