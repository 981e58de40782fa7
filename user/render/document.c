// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/document.h"

static void fact_clear(void *fact)
{
	g_free(((struct fact *)fact)->text);
}

struct document *document_new(void)
{
	struct document *document = g_new(struct document, 1);

	document->facts = g_array_new(false, false, sizeof(struct fact));
	g_array_set_clear_func(document->facts, fact_clear);
	document->grids = g_ptr_array_new_with_free_func((GDestroyNotify)grid_free);
	return document;
}

void document_free(struct document *document)
{
	g_array_unref(document->facts);
	g_ptr_array_unref(document->grids);
	g_free(document);
}

void document_add_note(struct document *document, const char *name, enum message_level level,
		       const char *prefix, char *text)
{
	struct fact fact = { name, text, prefix, level };

	g_array_append_val(document->facts, fact);
}

void document_add_fact(struct document *document, const char *name, char *text)
{
	document_add_note(document, name, MESSAGE_INFO, NULL, text);
}

struct grid *document_add(struct document *document, struct grid *grid)
{
	g_ptr_array_add(document->grids, grid);
	return grid;
}
