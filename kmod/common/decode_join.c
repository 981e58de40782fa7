// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts a decoder in the middle of a dump, and later checks that it started right. */
#include "decoder.h"

/* More than a mark takes, so that one which began before the piece has ended */
#define SETTLE_BYTES 1024

/* The first word that looks like an address record's head. A loop within one line has none. */
static size_t first_line_record(const __u8 *in, size_t size)
{
	for (size_t at = 0; at + 8 <= size; at += 8)
		if (htmtap_word_opens(htmtap_be64(in + at), HTMTAP_WORD_LINE))
			return at;
	return 0;
}

size_t htmtap_decoder_settle_in(struct htmtap_decoder *dec, const struct htmtap_decoder *earlier,
				__u64 offset, const __u8 *in, size_t size)
{
	size_t start = first_line_record(in, size);

	htmtap_decoder_init(dec);
	dec->progress.offset = offset + start;
	dec->progress.machine = earlier->progress.machine;
	dec->progress.guest_offset = earlier->progress.guest_offset;
	dec->framed = true;
	dec->line = earlier->line;
	dec->timed = earlier->timed;
	dec->cycles_lost = earlier->cycles_lost;
	dec->contexts = earlier->contexts;
	htmtap_context_forget(&dec->contexts);

	for (size_t at = start; at + 8 <= size && !dec->progress.complete; at += 8) {
		if (at >= start + SETTLE_BYTES && htmtap_decode_at_rest(dec) && !dec->marks.count) {
			dec->marks = (struct htmtap_marks){};
			__builtin_memset(&dec->walks, 0, sizeof(dec->walks));
			return at;
		}
		htmtap_decode_word(dec, htmtap_be64(in + at));
	}
	return 0;
}

/* Whether the two would make the same of any words to come, but for their counts and marks */
static bool decoders_agree(const struct htmtap_decoder *a, const struct htmtap_decoder *b)
{
	return htmtap_decode_at_rest(a) && a->progress.offset == b->progress.offset &&
	       a->progress.machine == b->progress.machine &&
	       a->progress.guest_offset == b->progress.guest_offset && a->line.ea == b->line.ea &&
	       a->line.phys == b->line.phys && a->flow == b->flow &&
	       a->last_state == b->last_state && a->timed == b->timed &&
	       a->cycles_lost == b->cycles_lost &&
	       a->progress.cycles - a->last.cycles == b->progress.cycles - b->last.cycles &&
	       !__builtin_memcmp(&a->contexts, &b->contexts, sizeof(a->contexts)) &&
	       !__builtin_memcmp(&a->displaced, &b->displaced, sizeof(a->displaced)) &&
	       !__builtin_memcmp(&a->last, &b->last, offsetof(struct htmtap_insn, seq));
}

bool htmtap_decoder_join(struct htmtap_decoder *dec, const struct htmtap_decoder *first,
			 const struct htmtap_decoder *last)
{
	const struct htmtap_progress was = dec->progress, *from = &first->progress;
	__u64 seq = was.seq - from->seq, cycles = was.cycles - from->cycles;
	__u32 skipped = dec->skipped - first->skipped;
	struct htmtap_marks marks = dec->marks;

	if (!decoders_agree(dec, first) || !htmtap_marks_join(&marks, &last->marks))
		return false;
	__builtin_memcpy(dec, last, offsetof(struct htmtap_decoder, walks));
	htmtap_walks_join(&dec->walks, &last->walks);
	dec->marks = marks;
	dec->skipped += skipped;
	dec->progress.started = was.started;
	dec->progress.marked |= was.marked;
	dec->progress.markers += was.markers - from->markers;
	dec->progress.side_drops += was.side_drops - from->side_drops;
	dec->progress.stalls += was.stalls - from->stalls;
	dec->progress.seq += seq;
	dec->open.seq += seq;
	dec->last.seq += seq;
	dec->progress.cycles += cycles;
	dec->open.cycles += cycles;
	dec->last.cycles += cycles;
	return true;
}

void htmtap_decoder_skim(struct htmtap_decoder *dec, const __u8 *in, size_t size)
{
	for (size_t at = 0; at + 8 <= size && !dec->progress.complete; at += 8)
		htmtap_decode_word(dec, htmtap_be64(in + at));
}
