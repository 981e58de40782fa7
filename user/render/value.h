/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of fields as text and as JSON, and numbers for people. */
#ifndef RENDER_VALUE_H
#define RENDER_VALUE_H

#include "base/json.h"
#include "stream/field.h"

/* A field's value for people. Returns its length. */
size_t out_value(struct out *out, enum field field, uint64_t value);
/* Without a @key, the field's name is the key. */
void json_field(struct json *json, const char *key, enum field field, uint64_t value);

/* For out_room() */
char *put_number(char *at, enum field_kind kind, uint64_t value);
char *put_count(char *at, uint64_t count);
char *put_share(char *at, uint64_t part, uint64_t whole);

/* Free them with g_free(). */
char *count_words(uint64_t count);		    /* 1,234,567 */
char *count_noun(uint64_t count, const char *noun); /* 1 gap, 2 gaps */
char *share_words(uint64_t part, uint64_t whole);
char *value_words(enum field field, uint64_t value);
char *mark_words(uint64_t payload); /* Hello (0x6f6c6c6548), 33 (0x21), or 0x1 */

/* As mark_text(), for people: false also where the payload is more likely a number. */
bool mark_reads_as_text(uint64_t payload, char text[9]);

/* Appends to a list with commas, and frees @item. */
void list_append(GString *list, char *item);

#endif
