// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/wire.h"

#include "stream/names.h"

void wire_grow(struct wire *wire)
{
	wire_commit(wire);
	out_room(wire->writing);
	*wire = wire_begin(wire->writing);
}

void wire_bytes(struct wire *wire, const void **data, size_t *size)
{
	wire_number(wire, *size);
	if (wire->writing) {
		wire_commit(wire);
		out_bytes(wire->writing, *data, *size);
		*wire = wire_begin(wire->writing);
	} else if (*size <= (size_t)(wire->end - wire->at)) {
		*data = wire->at;
		wire->at += *size;
	} else {
		*data = NULL;
		*size = 0;
		wire->bad = true;
	}
}

void wire_string(struct wire *wire, const char **string)
{
	size_t size = wire->writing && *string ? strlen(*string) + 1 : 0;
	const void *data = *string;

	wire_bytes(wire, &data, &size);
	if (wire->writing)
		return;
	wire->bad |= data && size && ((const char *)data)[size - 1];
	*string = size && !wire->bad ? intern(data) : NULL;
}

/* The names follow each other, each with its 0. */
void wire_symbol(struct wire *wire, const char **sym, const char **aliases)
{
	g_autofree char *names = NULL;
	struct wire again = *wire;
	const void *data = "";
	size_t size = 0;

	if (wire->writing && *aliases) {
		names = g_strdup(*aliases);
		data = g_strdelimit(names, ALIAS_SEPARATOR, '\0');
		size = strlen(*aliases) + 1;
		wire_bytes(wire, &data, &size);
		return;
	}
	wire_string(wire, sym);
	if (again.writing)
		return;
	wire_bytes(&again, &data, &size);
	*aliases = NULL;
	if (!*sym || strlen(*sym) + 1 == size)
		return;
	names = g_memdup2(data, size);
	for (size_t i = 0; i < size - 1; i++)
		if (!names[i])
			names[i] = *ALIAS_SEPARATOR;
	*aliases = intern(names);
}

void wire_task(struct wire *wire, struct task *task)
{
	wire_number(wire, task->cpu);
	wire_number(wire, task->pid);
	wire_number(wire, task->tid);
	wire_string(wire, &task->comm);
}
