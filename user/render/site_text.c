// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/site_text.h"

/* The JSON of the 100,000 sites that a busy kernel comes back to */
#define MAX_ARENA ((size_t)32 << 20)

void *site_text_new(struct consumer *consumer)
{
	struct site_text *text = g_new(struct site_text, 1);

	*text = (struct site_text){ .arena = out_new_memory(), .of_batch = out_new_memory() };
	return text;
}

void site_text_free(void *state)
{
	struct site_text *text = state;

	out_free(text->arena);
	out_free(text->of_batch);
	memo_release(&text->offsets);
	g_free(text);
}

void site_text_enter(struct site_text *text, const struct batch *batch)
{
	out_discard(text->of_batch);
	if (memo_enter(&text->offsets, batch))
		out_discard(text->arena);
}

struct out *site_text_add(struct site_text *text, const struct site *site)
{
	if (out_size(text->arena) > MAX_ARENA) {
		memo_clear(&text->offsets);
		out_discard(text->arena);
	}
	/* Offset 0 stands for none. */
	if (!out_size(text->arena))
		out_literal(text->arena, " ");
	memo_set(&text->offsets, &site->number, out_size(text->arena));
	return text->arena;
}

size_t segment_open(struct out *out)
{
	out_commit(out, out_room(out) + sizeof(uint32_t));
	return out_size(out);
}

void segment_close(struct out *out, size_t opened)
{
	uint32_t size = out_size(out) - opened;

	memcpy(out->buffer + opened - sizeof(size), &size, sizeof(size));
}
