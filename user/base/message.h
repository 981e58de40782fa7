/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the layers tell the user something. They print nothing: a message goes to the handler that
 * the program has set, from whichever thread made it, and without a handler it goes nowhere.
 */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

#include "base/printable.h"

enum message_level {
	MESSAGE_DETAIL,
	MESSAGE_INFO,
	MESSAGE_WARNING,
	MESSAGE_ERROR,
};

struct message_handler {
	/* @text is one line, and may hold any bytes. */
	void (*message)(enum message_level level, const char *text);
	void (*progress)(const char *what, uint64_t done, uint64_t total);
};

/* Returns the one before. */
const struct message_handler *message_set_handler(const struct message_handler *new_handler);

void message(enum message_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* What a user gets only on request */
#define detail(...) message(MESSAGE_DETAIL, __VA_ARGS__)
/* What a user can do without */
#define inform(...) message(MESSAGE_INFO, __VA_ARGS__)
/* What changes the meaning of a result */
#define note(...) message(MESSAGE_WARNING, __VA_ARGS__)
/* Why something failed */
#define complain(...) message(MESSAGE_ERROR, __VA_ARGS__)
/* A function that returns -1 has given the reason with this. */
#define fail(...) (complain(__VA_ARGS__), -1)

/* Cheap to call often. @total is 0 if unknown. A @what of NULL ends it. */
void progress(const char *what, uint64_t done, uint64_t total);

#endif
