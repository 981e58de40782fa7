// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/chapter_note.h"

#define MOST_MOVES 8 /* calls and returns between two visits, or else the whole stack is noted */
#define FRAMES_AHEAD 16

/* A value's first byte has its certainty, and then how many bytes its number takes. */
#define VALUE_CERTAINTY 3U
#define VALUE_SIZE_SHIFT 2
#define VALUE_SIZE 15U
#define VALUE_HAS_BLOCK 64U

/* Where the stack changes. After it come its calls, or else a path if it `is_whole`. */
struct stack_change {
	uint32_t visit; /* or the number of visits, at the end */
	uint8_t returns;
	uint8_t calls;
	uint16_t is_whole;
};

struct noted_call {
	const struct function *function;
	uint64_t from_ip;
	const char *from_srcline;
	const char *from_srcfile;
	uint64_t kind;
};

#define put_object(at, object) put_bytes(at, (const char *)&(object), sizeof(object))
#define take_object(at, object) (memcpy(&(object), at, sizeof(object)), (at) += sizeof(object))

/* Making a path of every frame would take longer than the stages do. */
static void note_change(struct out *note, struct call_paths *paths, const struct frame *from,
			const struct frame *frame, unsigned int visit)
{
	const struct frame *to = frame, *called[MOST_MOVES];
	struct stack_change change = { visit };
	char *at = out_room(note);

	while (from && to && from != to && change.returns + change.calls < MOST_MOVES) {
		if (from->depth >= to->depth) {
			change.returns++;
			from = from->caller;
		} else {
			called[change.calls++] = to;
			to = to->caller;
		}
	}
	if (!from || from != to) {
		const void *path = call_paths_find(paths, frame);

		change = (struct stack_change){ visit, .is_whole = true };
		out_commit(note, put_object(put_object(at, change), path));
		return;
	}
	at = put_object(at, change);
	while (change.calls--) {
		const struct frame *callee = called[change.calls];
		struct noted_call call = { callee->function, callee->from.ip, callee->from.srcline,
					   callee->from.srcfile, callee->kind };

		at = put_object(at, call);
	}
	out_commit(note, at);
}

void chapter_note_stacks(struct out *note, struct call_paths *paths, const struct batch *batch)
{
	const struct frame *last = NULL;

	for (unsigned int i = 0; i < batch->count; last = batch->frames[i++]) {
		if (i + FRAMES_AHEAD < batch->count) {
			__builtin_prefetch(batch->frames[i + FRAMES_AHEAD]);
			__builtin_prefetch((const char *)batch->frames[i + FRAMES_AHEAD] + 64);
		}
		if (batch->frames[i] != last)
			note_change(note, paths, last, batch->frames[i], i);
	}
	out_bytes(note, &(struct stack_change){ batch->count }, sizeof(struct stack_change));
}

static void note_values(struct out *note, const struct batch *batch)
{
	const struct access_value *value = batch->values + batch->visits->data;

	for (const struct access_value *end = value + batch_count_addresses(batch); value < end;
	     value++) {
		unsigned int size = (71 - __builtin_clzll(value->number | 1)) / 8;
		uint64_t number = htole64(value->number);
		const void *block = value->block;
		char *at = out_room(note);

		size &= -!!value->certainty;
		*at++ = (char)(value->certainty | size << VALUE_SIZE_SHIFT |
			       (block ? VALUE_HAS_BLOCK : 0));
		put_object(at, number);
		at += size;
		put_object(put_object(at, block), value->offset_plus_one);
		out_commit(note, at + (block ? sizeof(block) + sizeof(value->offset_plus_one) : 0));
	}
}

void chapter_note_begin(struct out *note, struct call_paths *paths, const struct batch *batch,
			const struct register_values *registers)
{
	out_bytes(note, registers, sizeof(*registers));
	chapter_note_stacks(note, paths, batch);
}

void chapter_note_finish(struct out *note, const struct batch *batch)
{
	note_values(note, batch);
	out_bytes(note, &(uint64_t){ 0 }, -out_size(note) % 8);
}

const void *chapter_note_read_stacks(const void *stacks, struct call_paths *paths,
				     unsigned int count, const struct call_path **by_visit)
{
	const uint8_t *at = stacks;
	const struct call_path *path = NULL;

	for (unsigned int visit = 0; visit < count;) {
		struct stack_change change;
		struct noted_call call;
		const void *whole;

		take_object(at, change);
		while (visit < change.visit)
			by_visit[visit++] = path;
		if (change.is_whole) {
			take_object(at, whole);
			path = whole;
		}
		while (change.returns-- && path)
			path = path->caller;
		while (change.calls--) {
			take_object(at, call);
			path = call_paths_intern(
				paths, (struct call_path){ path, call.function, call.from_ip,
							   call.from_srcline, call.from_srcfile,
							   call.kind });
		}
	}
	return at;
}

static void values_read(const uint8_t *at, struct access_value *values, unsigned int count)
{
	for (struct access_value *value = values; value < values + count; value++) {
		unsigned int first = *at++, size = first >> VALUE_SIZE_SHIFT & VALUE_SIZE;
		uint64_t number = 0;
		const void *block;

		memcpy(&number, at, size);
		at += size;
		*value = (struct access_value){ le64toh(number),
						.certainty = first & VALUE_CERTAINTY };
		if (!(first & VALUE_HAS_BLOCK))
			continue;
		take_object(at, block);
		take_object(at, value->offset_plus_one);
		value->block = block;
	}
}

const struct register_values *chapter_note_read(struct bytes note, struct call_paths *paths,
						const struct batch *batch,
						const struct call_path **by_visit)
{
	const struct register_values *registers = note.data;

	values_read(chapter_note_read_stacks(registers + 1, paths, batch->count, by_visit),
		    batch->values, batch_count_addresses(batch));
	return registers;
}
