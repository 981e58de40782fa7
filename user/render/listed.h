/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instruction's place, as JSON has it */
#ifndef RENDER_LISTED_H
#define RENDER_LISTED_H

#include "base/json.h"
#include "render/grid.h"
#include "symbols/listing.h"

static inline void describe_place(struct cells *row, const struct code_names *names)
{
	cell_text(row, "sym", names->sym, CELL_ONLY_JSON);
	cell_text(row, "name", names->name, CELL_ONLY_JSON);
	cell_text(row, "dso", names->dso, CELL_ONLY_JSON);
	cell_field(row, NULL, FIELD_DSO_IP, names->dso_ip_plus_one - 1,
		   CELL_ONLY_JSON | known_if(names->dso_ip_plus_one));
	cell_text(row, "inlined", names->inlined, CELL_ONLY_JSON);
}

static inline void json_listed(struct json *json, const struct listed *listed)
{
	const struct code_names *names = &listed->names;

	json_string(json, "sym", names->sym);
	json_string(json, "name", names->name);
	if (names->sym)
		json_hex(json, "symoff", names->symoff);
	json_string(json, "dso", names->dso);
	if (names->dso_ip_plus_one)
		json_hex(json, "dso_ip", names->dso_ip_plus_one - 1);
	json_string(json, "asm", listed->spelling);
	json_string(json, "srcline", names->srcline);
	json_string(json, "inlined", names->inlined);
}

#endif
