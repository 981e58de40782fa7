// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/value.h"

#include <inttypes.h>

char *put_number(char *at, enum field_kind kind, uint64_t value)
{
	if (kind == KIND_HEX)
		return put_hex(at, value);
	if (kind == KIND_BOOL)
		return value ? put_literal(at, "true") : put_literal(at, "false");
	if (kind == KIND_SIGNED && (int64_t)value < 0)
		return put_decimal(put_literal(at, "-"), -value, 0);
	return put_decimal(at, value, 0);
}

/* The text of a field that has one, else NULL. */
static const char *value_text(enum field_kind kind, uint64_t value, char buffer[9])
{
	if (kind != KIND_TEXT)
		return kind == KIND_STRING ? field_string(value) : NULL;
	mark_text(value, buffer);
	return buffer;
}

size_t out_value(struct out *out, enum field field, uint64_t value)
{
	enum field_kind kind = field_info[field].kind;
	char buffer[9], *at;
	const char *text = value_text(kind, value, buffer);

	if (text)
		return out_string(out, text);
	at = out_room(out);
	out_commit(out, put_number(at, kind, value));
	return out->end - at;
}

void json_field(struct json *json, const char *key, enum field field, uint64_t value)
{
	const struct field_info *info = &field_info[field];
	char buffer[9];
	const char *text = value_text(info->kind, value, buffer);

	if (field == FIELD_SYM && sym_is_stand_in(text))
		return;
	key = key ?: info->name;
	if (text)
		json_string(json, key, text);
	else if (info->kind == KIND_HEX)
		json_hex(json, key, value);
	else
		out_value(json_key(json, key), field, value);
}

char *put_count(char *at, uint64_t count)
{
	if (count < 1000)
		return put_decimal(at, count, 0);
	at = put_count(at, count / 1000);
	put_decimal(at, 1000 + count % 1000, 0);
	*at = ',';
	return at + 4;
}

/* Rounding never turns some into none, nor most into all. */
char *put_share(char *at, uint64_t part, uint64_t whole)
{
	double percent = whole ? 100.0 * part / whole : 0;

	if (part && percent < 0.05)
		return put_literal(at, "<0.1%");
	return at + g_snprintf(at, OUT_ROOM, "%.1f%%", part < whole ? MIN(percent, 99.9) : percent);
}

char *count_words(uint64_t count)
{
	char text[OUT_ROOM];

	return g_strndup(text, put_count(text, count) - text);
}

char *count_noun(uint64_t count, const char *noun)
{
	g_autofree char *number = count_words(count);

	return g_strconcat(number, " ", noun, count == 1 ? "" : "s", NULL);
}

char *share_words(uint64_t part, uint64_t whole)
{
	char text[OUT_ROOM];

	return g_strndup(text, put_share(text, part, whole) - text);
}

char *value_words(enum field field, uint64_t value)
{
	auto_out struct out *text = out_new_memory();

	out_value(text, field, value);
	return g_strdup(out_text(text));
}

/* A number of up to three bytes is often text too, by chance. */
bool mark_reads_as_text(uint64_t payload, char text[9])
{
	if (!mark_text(payload, text))
		return false;
	return strlen(text) > 3 || (strlen(text) == 3 && g_ascii_isalpha(text[0]) &&
				    g_ascii_isalpha(text[1]) && g_ascii_isalpha(text[2]));
}

char *mark_words(uint64_t payload)
{
	char text[9];

	if (mark_reads_as_text(payload, text))
		return g_strdup_printf("%s (0x%" PRIx64 ")", text, payload);
	if (payload > 9 && payload <= UINT32_MAX)
		return g_strdup_printf("%" PRIu64 " (0x%" PRIx64 ")", payload, payload);
	return g_strdup_printf("0x%" PRIx64, payload);
}

void list_append(GString *list, char *item)
{
	g_string_append_printf(list, "%s%s", list->len ? ", " : "", item);
	g_free(item);
}
