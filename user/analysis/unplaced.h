/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers of a batch alone nearly always say where those stores go that have no address. */
#ifndef ANALYSIS_UNPLACED_H
#define ANALYSIS_UNPLACED_H

#include "stream/batch.h"
#include "stream/known.h"

struct unplaced {
	uint16_t visit;
	uint8_t site;
	struct known ea;
};

/* Lists them in their order. */
GArray *unplaced_find(const struct batch *batch);
/* Where the store of that visit and site goes, by such a list */
struct known unplaced_ea(const GArray *stores, unsigned int visit, unsigned int site);

#endif
