/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What follows from a site's symbol, whether that was found here or came from a recording. */
#ifndef SYMBOLS_FUNCTION_H
#define SYMBOLS_FUNCTION_H

#include "stream/batch.h"

/* Sets name and function. @alike has the same sym and has been here, or is NULL. */
void names_derive(struct code_names *names, const struct htmtap_site *site,
		  const struct code_names *alike);

#endif
