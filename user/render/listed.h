/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instruction's place, as JSON has it */
#ifndef RENDER_LISTED_H
#define RENDER_LISTED_H

#include "render/grid.h"
#include "symbols/listing.h"

static inline void describe_place(struct cells *row, const struct code_names *names)
{
	cell_sym(row, names->sym);
	cell_text(row, "name", names->name, CELL_ONLY_JSON);
	cell_text(row, "dso", names->dso, CELL_ONLY_JSON);
	cell_field(row, NULL, FIELD_DSO_IP, names->dso_ip_plus_one - 1,
		   CELL_ONLY_JSON | known_if(names->dso_ip_plus_one));
	cell_text(row, "inlined", names->inlined, CELL_ONLY_JSON);
}

#endif
