// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds to a live trace what real hardware may write besides the instructions. None loses any. */
#include "plugin.h"

/* In instructions. They are prime, so that the habits meet each other and every kind of record. */
#define STALL_PERIOD 997
#define STAMP_PERIOD 101
#define WALK_PERIOD 53
#define STRAY_AT 499

#define STRAY_WORD 0x0123456789abcdefULL
/* The flags of a time stamp that say neither "records dropped" nor "trace full" */
#define HARMLESS_FLAGS 0x1d

void habits_begin(struct encoder *encoder, unsigned int habits)
{
	if (has_habit(habits, HABIT_LATE_START))
		encode_word(encoder, 0);
}

/* Puts a stamp inside the record that was just written, before its last word. */
static void insert_stamp(struct encoder *encoder, uint64_t stamp)
{
	uint64_t last = be64toh(*--encoder->next);

	encode_word(encoder, stamp);
	encode_word(encoder, last);
}

/* A walk whose one address has the bits that open a record of this kind */
static void write_walk(struct encoder *encoder, unsigned int kind)
{
	encode_word(encoder, encode_opener(1));
	encode_word(encoder, encode_field(1, 3, 3) | encode_opener(kind));
	encode_word(encoder, encode_field(1, 7, 7));
}

void habits_follow(struct encoder *encoder, unsigned int habits, uint64_t instructions)
{
	if (has_habit(habits, HABIT_MIXED_STAMPS) && instructions % STAMP_PERIOD == 0)
		insert_stamp(encoder, encode_stamp(ENCODE_TIME) |
					      encode_field(instructions & HARMLESS_FLAGS, 20, 27));
	if (has_habit(habits, HABIT_STALLS) && instructions % STALL_PERIOD == 0) {
		if (instructions % 2)
			insert_stamp(encoder, encode_stamp(ENCODE_BUFFER_FULL));
		else
			encode_word(encoder, encode_stamp(ENCODE_BUFFER_FULL));
	}
	if (has_habit(habits, HABIT_WALK_HEADS) && instructions % WALK_PERIOD == 0)
		write_walk(encoder, 1 + instructions % 3);
	if (has_habit(habits, HABIT_STRAY_WORD) && instructions == STRAY_AT)
		encode_word(encoder, STRAY_WORD);
}
