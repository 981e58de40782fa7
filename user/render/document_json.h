/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Documents and names as the web page's script takes them. All text is cut to a bounded length. */
#ifndef RENDER_DOCUMENT_JSON_H
#define RENDER_DOCUMENT_JSON_H

#include "base/json.h"
#include "render/document.h"

/* @name is the traced system's, and need not be printable. It may be NULL. */
void json_name(struct json *json, const char *key, const char *name);
/* The same, with a long C++ name shortened */
void json_function(struct json *json, const char *key, const char *name);
void json_sentence(struct json *json, const char *key, const char *text);

void json_grids(struct json *json, const char *key, const struct document *document);
/* As elements of the open array */
void json_facts(struct json *json, const struct document *document);

#endif
