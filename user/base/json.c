// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/json.h"

static bool is_plain_json(unsigned char c)
{
	return g_ascii_isprint(c) && c != '"' && c != '\\' && c != '<';
}

/* Writes the character that @text begins with, and returns what follows it. */
static const char *out_json_escape(struct out *out, const char *text)
{
	gunichar c = g_utf8_get_char_validated(text, -1);

	if (!g_unichar_validate(c)) {
		out_printf(out, "\\ufffd");
		return text + 1;
	}
	if (c == '"' || c == '\\')
		out_printf(out, "\\%c", c);
	else if (c > 0xffff)
		out_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (c >> 10), 0xdc00 + (c & 0x3ff));
	else
		out_printf(out, "\\u%04x", c);
	return g_utf8_next_char(text);
}

static void out_json_string(struct out *out, const char *text)
{
	out_commit(out, put_literal(out_room(out), "\""));
	while (*text) {
		char *at = out_room(out), *limit = at + OUT_ROOM;

		while (at < limit && is_plain_json(*text))
			*at++ = *text++;
		out_commit(out, at);
		if (*text && !is_plain_json(*text))
			text = out_json_escape(out, text);
	}
	out_commit(out, put_literal(out_room(out), "\""));
}

struct out *json_key(struct json *json, const char *key)
{
	char *at = out_room(json->out);

	if (json->follows)
		*at++ = ',';
	if (key)
		at = put_literal(stpcpy(put_literal(at, "\""), key), "\":");
	out_commit(json->out, at);
	json->follows = true;
	return json->out;
}

void json_open(struct json *json, const char *key, char bracket)
{
	out_bytes(json_key(json, key), &bracket, 1);
	json->follows = false;
}

void json_close(struct json *json, char bracket)
{
	out_bytes(json->out, &bracket, 1);
	json->follows = true;
}

struct json json_line(struct out *out, const char *type)
{
	struct json json = { out };

	json_open(&json, NULL, '{');
	json_string(&json, "type", type);
	return json;
}

void json_end_line(struct json *json)
{
	out_literal(json->out, "}\n");
}

void json_string(struct json *json, const char *key, const char *value)
{
	if (value)
		out_json_string(json_key(json, key), value);
	else if (!key)
		out_literal(json_key(json, key), "null");
}

void json_number(struct json *json, const char *key, uint64_t value)
{
	struct out *out = json_key(json, key);

	out_commit(out, put_decimal(out_room(out), value, 0));
}

void json_nonzero(struct json *json, const char *key, uint64_t value)
{
	if (value)
		json_number(json, key, value);
}

void json_hex(struct json *json, const char *key, uint64_t value)
{
	struct out *out = json_key(json, key);

	out_commit(out, put_literal(put_hex(put_literal(out_room(out), "\""), value), "\""));
}

void json_bool(struct json *json, const char *key, bool value)
{
	if (value)
		out_literal(json_key(json, key), "true");
	else
		out_literal(json_key(json, key), "false");
}
