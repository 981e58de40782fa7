// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The input is a whole file, or else the items of one chunk, which is packed here and gets its
 * checksums. Items of the kinds from PART_KIND on are its parts, and the columns item is made to
 * fit.
 */
#include "fuzz.h"
#include "formats/recording/chunk.h"
#include "formats/recording/item.h"
#include "formats/recording/recording.h"

#define PART_KIND 128

static void pack_parts(ZSTD_CCtx *zstd, struct wire input, struct chunk_columns *columns,
		       struct out *frames)
{
	for (unsigned int part = 0; part < CHUNK_PARTS; part++) {
		auto_out struct out *content = out_new_memory();
		struct wire rest = input, body = {};

		while (!body.bad)
			if (item_next(&rest, &body) == PART_KIND + part)
				out_bytes(content, body.at, body.end - body.at);
		columns->sizes[part] = frame_pack(zstd, content, true, frames);
	}
}

static void put_columns(struct out *content, struct chunk_columns *columns)
{
	auto_out struct out *body = out_new_memory();
	struct wire wire = wire_begin(body);

	item_columns(&wire, columns);
	wire_commit(&wire);
	out_bytes(content, (uint8_t[ITEM_HEADER_SIZE]){ ITEM_COLUMNS, out_size(body) },
		  ITEM_HEADER_SIZE);
	out_bytes(content, body->buffer, out_size(body));
}

static void pack(struct wire input, struct out *file)
{
	static ZSTD_CCtx *zstd;
	auto_out struct out *content = out_new_memory();
	auto_out struct out *items = out_new_memory();
	auto_out struct out *parts = out_new_memory();
	struct chunk_columns columns = {};
	struct wire body = {};

	zstd = zstd ?: ZSTD_createCCtx();
	pack_parts(zstd, input, &columns, parts);
	while (!body.bad) {
		const uint8_t *item = input.at;

		if (item_next(&input, &body) == ITEM_COLUMNS)
			put_columns(content, &columns);
		else
			out_bytes(content, item, (body.bad ? input.end : input.at) - item);
	}
	frame_pack(zstd, content, true, items);
	chunk_write(file, items, parts);
}

/* The size chooses one. All but the first go through the index. */
static void query(const uint8_t *data, size_t size)
{
	const char *names[] = { intern("m*"), NULL };
	const char *variables[] = { intern("counters"), NULL };
	const struct selection selections[] = {
		{},
		{ .syms = names, .last = 2 },
		{ .vars = variables, .last = 1 },
		{ .from = { "mark:1", LANDMARK_MARK, 1 } },
		{ .inside = "main", .by_cost = true, .longer_than = 3 },
		{ .at = { "9", LANDMARK_POSITION, .position = { .seq = 9, .any_window = true } },
		  .context = 2 },
	};

	fuzz_select(&input_recording, data, size, selections[size % G_N_ELEMENTS(selections)]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_out struct out *file = out_new_memory();

	if (chunk_probe(data, size))
		out_bytes(file, data, size);
	else
		pack((struct wire){ (uint8_t *)data, (uint8_t *)data + size }, file);
	query((const uint8_t *)file->buffer, out_size(file));
	return 0;
}
