// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/bus/bus_labels.h"

#include <string.h>

#include "base/intern.h"

/* Interned strings are never freed. A bus has a few hundred commands; this is 100,000 or so. */
#define LABELS_BUDGET ((size_t)8 * 1024 * 1024)
#define LABEL_OVERHEAD 64

static const char *bus_labels_add(struct bus_labels *labels, const char *text)
{
	const char *known = intern_find(text);

	if (known)
		return known;
	if (labels->spent > LABELS_BUDGET) {
		labels->refused++;
		return NULL;
	}
	labels->spent += strlen(text) + LABEL_OVERHEAD;
	return intern(text);
}

const char *bus_labels_intern(struct bus_labels *labels, const struct line *word)
{
	size_t size = word->end - word->start;
	unsigned int slot = 0;
	const char *label;
	char *text;

	for (size_t i = 0; i < size; i++)
		slot = slot * 33 + word->start[i];
	slot %= BUS_LABEL_SLOTS;
	if (labels->recent[slot].size == size &&
	    !memcmp(labels->recent[slot].text, word->start, size))
		return labels->recent[slot].text;

	text = g_strndup(word->start, size);
	label = bus_labels_add(labels, text);
	g_free(text);
	if (label) {
		labels->recent[slot].text = label;
		labels->recent[slot].size = strlen(label);
	}
	return label;
}
