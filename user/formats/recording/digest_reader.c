// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/digest_reader.h"

#include "formats/recording/digest_layout.h"

struct digest_reader {
	GPtrArray *code;
	GPtrArray *variables;
	struct digest digest;
};

struct digest_reader *digest_reader_new(void)
{
	struct digest_reader *reader = g_atomic_rc_box_new(struct digest_reader);

	*reader = (struct digest_reader){
		g_ptr_array_new_with_free_func(g_free),
		g_ptr_array_new(),
		{ .code = g_ptr_array_new(),
		  .marks = g_array_new(false, false, sizeof(uint64_t)),
		  .tasks = g_array_new(false, false, sizeof(struct digest_task)),
		  .files = g_array_new(false, false, sizeof(struct digest_file)),
		  .places = g_array_new(false, false, sizeof(struct digest_place)),
		  .variables = g_ptr_array_new() },
	};
	return reader;
}

struct digest_reader *digest_reader_ref(struct digest_reader *reader)
{
	return g_atomic_rc_box_acquire(reader);
}

static void digest_reader_release(void *data)
{
	struct digest_reader *reader = data;

	g_ptr_array_unref(reader->code);
	g_ptr_array_unref(reader->variables);
	g_ptr_array_unref(reader->digest.code);
	g_array_unref(reader->digest.marks);
	g_array_unref(reader->digest.tasks);
	g_array_unref(reader->digest.files);
	g_array_unref(reader->digest.places);
	g_ptr_array_unref(reader->digest.variables);
}

void digest_reader_free(struct digest_reader *reader)
{
	g_atomic_rc_box_release_full(reader, digest_reader_release);
}

/* How many new entries of @all follow. After a loss they cannot be numbered, and the wire is bad.
 */
static uint64_t wire_get_additions(struct wire *wire, const GPtrArray *all)
{
	uint64_t first = wire_get(wire);

	wire->bad |= first != all->len;
	return wire_get(wire);
}

static void reader_take_code(struct digest_reader *reader, struct wire *wire)
{
	GPtrArray *used = reader->digest.code;
	uint64_t number = 0;

	for (uint64_t left = wire_get_additions(wire, reader->code); left && !wire->bad; left--) {
		struct digest_code code = {};

		wire_digest_code(wire, &code);
		g_ptr_array_add(reader->code, g_memdup2(&code, sizeof(code)));
	}
	g_ptr_array_set_size(used, 0);
	while (wire->at < wire->end && !wire->bad) {
		number += wire_get(wire);
		wire->bad |= number >= reader->code->len;
		if (!wire->bad)
			g_ptr_array_add(used, reader->code->pdata[number]);
	}
}

static void reader_take_marks(struct digest_reader *reader, struct wire *wire)
{
	uint64_t payload = 0;

	g_array_set_size(reader->digest.marks, 0);
	while (wire->at < wire->end && !wire->bad) {
		payload += unzigzag(wire_get(wire));
		g_array_append_val(reader->digest.marks, payload);
	}
}

static void reader_take_tasks(struct digest_reader *reader, struct wire *wire)
{
	g_array_set_size(reader->digest.tasks, 0);
	while (wire->at < wire->end && !wire->bad) {
		struct digest_task task = {};

		wire_digest_task(wire, &task);
		g_array_append_val(reader->digest.tasks, task);
	}
}

static const struct task *reader_get_task(const struct digest_reader *reader, struct wire *wire)
{
	uint64_t index = wire_get(wire);

	wire->bad |= index >= reader->digest.tasks->len;
	return wire->bad ? NULL
			 : g_array_index(reader->digest.tasks, struct digest_task, index).task;
}

static void reader_take_places(struct digest_reader *reader, struct wire *wire)
{
	uint64_t last = 0;

	g_array_set_size(reader->digest.places, 0);
	while (wire->at < wire->end && !wire->bad) {
		struct digest_place place = { reader_get_task(reader, wire) };
		uint64_t variable;
		__u8 op = 0;

		wire_op(wire, &op);
		place.ops = 1U << op;
		variable = wire_get(wire);
		wire->bad |= variable > reader->variables->len;
		place.sym = variable && !wire->bad ? reader->variables->pdata[variable - 1] : NULL;
		place.bytes.first = last + unzigzag(wire_get(wire));
		place.bytes.last = last = place.bytes.first + wire_get(wire);
		g_array_append_val(reader->digest.places, place);
	}
}

static void reader_take_data(struct digest_reader *reader, struct wire *wire)
{
	struct digest *digest = &reader->digest;

	g_ptr_array_set_size(digest->variables, 0);
	for (uint64_t left = wire_get_additions(wire, reader->variables); left && !wire->bad;
	     left--) {
		const char *sym = NULL;

		wire_string(wire, &sym);
		wire->bad |= !sym;
		g_ptr_array_add(reader->variables, (void *)sym);
		g_ptr_array_add(digest->variables, (void *)sym);
	}
	g_array_set_size(digest->files, 0);
	for (uint64_t left = wire_get(wire); left && !wire->bad; left--) {
		struct digest_file file = { reader_get_task(reader, wire) };

		wire_digest_file(wire, &file);
		g_array_append_val(digest->files, file);
	}
	reader_take_places(reader, wire);
}

const struct digest *digest_reader_take(struct digest_reader *reader, struct wire wire,
					unsigned int parts)
{
	static const struct {
		unsigned int needed_for;
		void (*take)(struct digest_reader *reader, struct wire *wire);
	} layout[] = {
		{ DIGEST_CODE, reader_take_code },
		{ DIGEST_MARKS, reader_take_marks },
		{ DIGEST_TASKS | DIGEST_DATA, reader_take_tasks },
		{ DIGEST_DATA, reader_take_data },
	};

	reader->digest.named = wire_get(&wire);
	for (size_t i = 0; i < G_N_ELEMENTS(layout) && !wire.bad; i++) {
		const void *data = NULL;
		size_t size = 0;
		struct wire part;

		wire_bytes(&wire, &data, &size);
		if (wire.bad || !(parts & layout[i].needed_for))
			continue;
		part = (struct wire){ (uint8_t *)data, (uint8_t *)data + size };
		layout[i].take(reader, &part);
		wire.bad = part.bad;
	}
	return wire.bad ? NULL : &reader->digest;
}
