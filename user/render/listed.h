/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instruction's place, as JSON has it */
#ifndef RENDER_LISTED_H
#define RENDER_LISTED_H

#include "render/grid.h"
#include "symbols/listing.h"

static inline void describe_place(struct cells *row, const struct listed *listed)
{
	const struct code_names *names = &listed->names;

	cell_sym(row, names->sym);
	cell_text(row, "name", names->name, CELL_ONLY_JSON);
	cell_text(row, "dso", names->dso, CELL_ONLY_JSON);
	cell_field(row, NULL, FIELD_DSO_IP, listed_dso_ip_plus_one(listed) - 1,
		   CELL_ONLY_JSON | known_if(names->has_dso_ip));
	cell_text(row, "inlined", names->inlined, CELL_ONLY_JSON);
}

#endif
