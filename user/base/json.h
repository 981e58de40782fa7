/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes JSON. A member has a @key, and an element of an array has NULL. Keys need no escaping.
 * The text is valid UTF-8, and safe for a terminal and inside an HTML script element.
 */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/out.h"

struct json {
	struct out *out;
	bool follows; /* another value at this level, so a comma comes first */
};

/* Begins a line with {"type":"TYPE". */
struct json json_line(struct out *out, const char *type);
void json_end_line(struct json *json);

/* @bracket is one of {} or []. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* Writes what goes before a value, and returns where the caller writes that. */
struct out *json_key(struct json *json, const char *key);

/* NULL is left out as a member, and null as an element. */
void json_string(struct json *json, const char *key, const char *value);
void json_number(struct json *json, const char *key, uint64_t value);
/* 0 is left out. */
void json_nonzero(struct json *json, const char *key, uint64_t value);
/* A string, since JSON tools round numbers of 64 bits */
void json_hex(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);

#endif
