/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares the names of code with the selection's. One selector serves all workers. */
#ifndef PIPELINE_SELECTOR_H
#define PIPELINE_SELECTOR_H

#include "stream/source.h"

#define MATCH_KNOWN (1U << 0) /* always */
#define MATCH_KEPT (1U << 1)  /* by --sym and --dso */
#define MATCH_FROM (1U << 2)
#define MATCH_UNTIL (1U << 3)
#define MATCH_INSIDE (1U << 4)

struct selector;

/* NULL if @selection names nothing. */
struct selector *selector_new(const struct selection *selection);
void selector_free(struct selector *selector);

/* It goes by sym, aliases, inlined and dso. All code that ran comes here, selected or not. */
unsigned int selector_match(struct selector *selector, const struct code_names *names);
/* Tells the user of each name that has matched nothing. True if that leaves no record. */
bool selector_tell(struct selector *selector);
/* Whether nothing more is to be said of --from and --until after that. */
bool selector_settles_landmarks(const struct selector *selector);

#endif
