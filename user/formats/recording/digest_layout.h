/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The entries of a digest on the wire. */
#ifndef FORMATS_RECORDING_DIGEST_LAYOUT_H
#define FORMATS_RECORDING_DIGEST_LAYOUT_H

#include "formats/recording/wire_site.h"
#include "stream/digest.h"

static inline void wire_digest_code(struct wire *wire, struct digest_code *code)
{
	wire_mode(wire, &code->mode);
	wire_symbol(wire, &code->names.sym, &code->names.aliases);
	wire_string(wire, &code->names.inlined);
	wire_string(wire, &code->names.dso);
	wire_string(wire, &code->build_id);
}

static inline void wire_digest_task(struct wire *wire, struct digest_task *entry)
{
	struct task task = entry->task ? *entry->task : (struct task){};

	wire_number(wire, entry->records);
	if (!wire_value(wire, entry->task != NULL))
		return;
	wire_task(wire, &task);
	if (!wire->writing && !wire->bad)
		entry->task = task_intern(task);
}

/* All but its task */
static inline void wire_digest_file(struct wire *wire, struct digest_file *file)
{
	wire_mode(wire, &file->site.mode);
	file->site.ip.known = wire_known(wire, file->site.ip.known);
	wire_number(wire, file->site.ip.ea);
	wire_number(wire, file->site.ip.phys);
	wire_string(wire, &file->names.dso);
	names_set_dso_ip(&file->names, file->site.ip.ea,
			 wire_value(wire, names_dso_ip_plus_one(&file->names, file->site.ip.ea)));
	wire_string(wire, &file->build_id);
}

#endif
