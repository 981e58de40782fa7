// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields caller, own_line, depth and stack */
#include <string.h>

#include "pipeline/frame.h"

/* A deeper stack shows only its innermost frames. */
#define MAX_SHOWN_DEPTH 512

static const char *function_symbol(const struct function *function, struct frames *pool)
{
	g_autofree char *words = NULL;
	uint64_t *known;

	if (function->sym)
		return function->sym;
	known = counts_at(&pool->addresses, &(uint64_t){ (uintptr_t)function }, 1);
	if (!*known) {
		words = function_words(function, false);
		*known = (uintptr_t)intern(words);
	}
	return (const char *)(uintptr_t)*known;
}

static const char *frame_caller(const struct frame *frame)
{
	return frame->caller ? function_symbol(frame->caller->function, frame->pool) : NULL;
}

static const char *frame_own_line(const struct frame *frame)
{
	for (unsigned int i = 0; frame && i < MAX_SEARCH; i++, frame = frame->caller)
		if (frame->from.own_line)
			return frame->from.own_line;
	return NULL;
}

static uint64_t frame_depth(const struct frame *frame)
{
	return frame->depth + 1ULL;
}

/* A semicolon in a name would begin a frame. */
static void text_add_frame(GString *text, const char *name)
{
	for (const char *stop; (stop = strchr(name, ';')); name = stop + 1)
		g_string_append(g_string_append_len(text, name, stop - name), "\\x3b");
	g_string_append(text, name);
}

static const char *frame_stack_text(const struct frame *frame)
{
	struct frames *pool = frame->pool;
	const char *names[MAX_SHOWN_DEPTH];
	unsigned int count = 0;

	if (pool->text->len && pool->text_node == frame->node)
		return pool->text->str;
	pool->text_node = frame->node;
	for (; frame && count < MAX_SHOWN_DEPTH; frame = frame->caller)
		names[count++] = function_symbol(frame->function, pool);
	g_string_assign(pool->text, frame ? "...;" : "");
	while (count--) {
		text_add_frame(pool->text, names[count]);
		g_string_append(pool->text, count ? ";" : "");
	}
	return pool->text->str;
}

static const char *frame_stack(const struct frame *frame, bool interned)
{
	GPtrArray *stacks = frame->pool->stacks;

	if (!interned)
		return frame_stack_text(frame);
	if (frame->node >= stacks->len)
		g_ptr_array_set_size(stacks, (int)frame->node + 1);
	if (!stacks->pdata[frame->node])
		stacks->pdata[frame->node] = (void *)intern(frame_stack_text(frame));
	return stacks->pdata[frame->node];
}

const struct frame_fields frame_fields = { frame_caller, frame_own_line, frame_depth, frame_stack };
