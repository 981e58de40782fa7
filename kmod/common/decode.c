// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the records among the words of a trace, and reports what is none. */
#include "decoder.h"

/* So many zero words are no padding: something is missing there. */
#define ZEROS_GAP 16
/* So many POWER8 records before the first POWER10 one are no accident. */
#define POWER8_PROOF 2
#define LINUX_LINEAR 0xc000000000000000ULL

size_t htmtap_decoder_size(void)
{
	return sizeof(struct htmtap_decoder);
}

void htmtap_decoder_init(struct htmtap_decoder *dec)
{
	__builtin_memset(dec, 0, sizeof(*dec));
	dec->excused = HTMTAP_WALK_WORDS;
}

void htmtap_decoder_set_machine(struct htmtap_decoder *dec, enum htmtap_machine machine)
{
	dec->progress.machine = machine;
}

const struct htmtap_progress *htmtap_decoder_progress(const struct htmtap_decoder *dec)
{
	return &dec->progress;
}

/* Reports @notice, if there is one, and clears it. No record is open. */
static void report(struct htmtap_decoder *dec, struct htmtap_notice *notice, bool keeps_line)
{
	struct htmtap_output *out = dec->out;

	if (!notice->kind)
		return;
	htmtap_insn_break(dec);
	if (!keeps_line)
		htmtap_insn_forget(dec);
	notice->seq = dec->progress.seq;
	if (out && !out->status)
		out->status = out->notify(out, notice);
	*notice = (struct htmtap_notice){};
}

static void report_here(struct htmtap_decoder *dec, enum htmtap_notice_kind kind)
{
	struct htmtap_notice notice = { .kind = kind, .offset = dec->progress.offset };

	report(dec, &notice, false);
}

static void insn_drop_word(struct htmtap_insn *insn)
{
	insn->site.insn = 0;
	insn->site.flags &= ~HTMTAP_HAS_INSN;
}

/* Ends the open record, whole or not. */
static void record_close(struct htmtap_decoder *dec)
{
	if (dec->expect >= HTMTAP_EXPECT_STATE) {
		/* A suffix alone reads as some other instruction. */
		if (htmtap_head_prefixed(dec->head) && dec->expect <= HTMTAP_EXPECT_PREFIX)
			insn_drop_word(&dec->open);
		htmtap_insn_close(dec);
	}
	dec->expect = HTMTAP_EXPECT_HEAD;
	report(dec, &dec->deferred, dec->deferred.kind == HTMTAP_GAP_PAUSED);
}

/* Odd words that damage follows were damaged too, so what they said is dropped. */
static void insn_distrust(struct htmtap_decoder *dec, struct htmtap_insn *insn)
{
	if (!dec->odd)
		return;
	if (!htmtap_state_plain(dec->state))
		insn->site.mode = HTMTAP_MODE_UNKNOWN;
	if (insn->site.insn >> 32)
		insn_drop_word(insn);
	__builtin_memset(insn->data, 0, sizeof(insn->data));
}

/*
 * Drops the last instruction if garbage follows it and neither its mode nor its address is known.
 */
static void insn_retract(struct htmtap_decoder *dec)
{
	insn_distrust(dec, &dec->last);
	if (!dec->last.site.mode && !dec->last.site.ip.known) {
		dec->holding = false;
		dec->progress.seq--;
		dec->garbage.offset = dec->head_offset;
	}
}

static void garbage_add(struct htmtap_decoder *dec, __u64 word)
{
	if (!dec->framed && htmtap_word_tag(word) == HTMTAP_TAG_POWER8 &&
	    ++dec->power8 == POWER8_PROOF)
		report_here(dec, HTMTAP_DAMAGE_POWER8);
	if (!dec->garbage.count) {
		dec->garbage.offset = dec->progress.offset;
		if (dec->holding && htmtap_word_opens(dec->head, HTMTAP_WORD_INSN))
			insn_retract(dec);
	}
	dec->garbage.count = dec->progress.offset + 8 - dec->garbage.offset;
	if (dec->excused)
		dec->excused--;
	else
		dec->garbage.kind = HTMTAP_DAMAGE_WORDS;
}

/* One word between sound records is too short to have been an address record. */
static void garbage_end(struct htmtap_decoder *dec)
{
	if (!dec->garbage.kind)
		dec->skipped += dec->garbage.count;
	report(dec, &dec->garbage, dec->garbage.count == 8 && !dec->padded && !dec->odd);
	dec->garbage.count = 0;
}

static void record_open(struct htmtap_decoder *dec, __u64 head)
{
	garbage_end(dec);
	/* The hardware went on behind these stamps, so it only held the core back. */
	dec->progress.stalls += dec->full.count;
	dec->full.count = 0;

	dec->framed = true;
	dec->padded = false;
	dec->excused = 0;
	dec->head = head;
	dec->head_offset = dec->progress.offset;
	dec->state = 0;
	dec->address = 0;
	dec->parts = 0;
	dec->odd = false;
	if (htmtap_word_opens(head, HTMTAP_WORD_WALK)) {
		htmtap_walk_open(&dec->walks, head);
		dec->expect = HTMTAP_EXPECT_WALK;
	} else if (htmtap_word_opens(head, HTMTAP_WORD_LINE)) {
		htmtap_walks_place(&dec->walks);
		dec->expect = HTMTAP_EXPECT_LINE_EA;
	} else {
		htmtap_insn_open(dec);
		dec->expect = HTMTAP_EXPECT_STATE;
	}
}

/* The open record breaks off. That is reported as @notice, unless a stamp has announced it. */
static void record_cut_as(struct htmtap_decoder *dec, struct htmtap_notice notice)
{
	if (dec->expect >= HTMTAP_EXPECT_STATE)
		insn_distrust(dec, &dec->open);
	if (!dec->deferred.kind || dec->deferred.kind == HTMTAP_GAP_PAUSED)
		dec->deferred = notice;
	record_close(dec);
}

static void record_cut(struct htmtap_decoder *dec)
{
	record_cut_as(dec, (struct htmtap_notice){ .kind = HTMTAP_DAMAGE_CUT,
						   .offset = dec->progress.offset });
}

/* Linux maps all of memory at one offset, and runs there. */
static bool insn_is_linux(const struct htmtap_site *site, __u64 state)
{
	return htmtap_state_mode(state) == HTMTAP_MODE_HYPERVISOR && htmtap_state_ir(state) &&
	       site->ip.known && site->ip.ea == (site->ip.phys | LINUX_LINEAR);
}

/* On bare metal even user code has HV set, so one instruction without it proves a partition. */
static void machine_learn(struct htmtap_decoder *dec)
{
	struct htmtap_progress *progress = &dec->progress;

	if (htmtap_machine_is_settled(progress->machine) || dec->odd ||
	    !htmtap_state_64bit(dec->state))
		return;
	if (htmtap_state_hv(dec->state)) {
		if (insn_is_linux(&dec->open.site, dec->state))
			progress->machine = HTMTAP_MACHINE_BARE_METAL;
	} else if (progress->machine == HTMTAP_MACHINE_BARE_METAL) {
		progress->machine = HTMTAP_MACHINE_KVM_HOST;
		progress->guest_offset = dec->head_offset;
	} else {
		progress->machine = HTMTAP_MACHINE_PARTITIONED;
	}
}

static void take_state(struct htmtap_decoder *dec, __u64 word)
{
	struct htmtap_site *site = &dec->open.site;

	if (dec->expect == HTMTAP_EXPECT_STATE) {
		dec->state = word;
		dec->odd = !htmtap_state_plain(word);
		machine_learn(dec);
		site->mode = htmtap_decoder_mode(dec, word);
	} else {
		dec->odd |= htmtap_bits(word, 0, 5) != 1;
		site->insn |= htmtap_bits(word, 0, 31) << 32;
	}
	if (dec->expect == HTMTAP_EXPECT_STATE && htmtap_head_prefixed(dec->head)) {
		dec->expect = HTMTAP_EXPECT_PREFIX;
		return;
	}
	dec->expect = HTMTAP_EXPECT_EA;
	if (htmtap_head_data(dec->head) == HTMTAP_DATA_NONE)
		record_close(dec);
}

static void take_page(struct htmtap_decoder *dec, __u64 word)
{
	enum htmtap_data data = htmtap_head_data(dec->head);

	dec->odd |= !htmtap_page_plain(word);
	if (dec->expect == HTMTAP_EXPECT_LINE_PAGE)
		dec->line = htmtap_line_address(dec->address, word);
	else if (data != HTMTAP_DATA_SEGMENT)
		dec->open.data[dec->parts] = htmtap_data_address(dec->address, word);

	if (dec->expect == HTMTAP_EXPECT_PAGE && data == HTMTAP_DATA_TWO && !dec->parts++)
		dec->expect = HTMTAP_EXPECT_EA;
	else
		record_close(dec);
}

/* The next word of the open record, if there is one */
static void take_body(struct htmtap_decoder *dec, __u64 word)
{
	switch (dec->expect) {
	case HTMTAP_EXPECT_HEAD:
		dec->padded = true;
		break;
	case HTMTAP_EXPECT_WALK:
		dec->address = word;
		htmtap_walk_read(&dec->walks, word);
		if (htmtap_walk_ends(word))
			record_close(dec);
		else if (++dec->parts == HTMTAP_WALK_WORDS)
			record_cut(dec);
		break;
	case HTMTAP_EXPECT_LINE_EA:
	case HTMTAP_EXPECT_EA:
		dec->address = word;
		dec->expect++;
		break;
	case HTMTAP_EXPECT_LINE_PAGE:
	case HTMTAP_EXPECT_PAGE:
		take_page(dec, word);
		break;
	case HTMTAP_EXPECT_STATE:
	case HTMTAP_EXPECT_PREFIX:
		take_state(dec, word);
		break;
	}
}

/*
 * Something follows the zeros. A few were padding or part of the open record, and more are a gap.
 */
static void take_zeros(struct htmtap_decoder *dec)
{
	__u64 size = 8 * dec->zeros;

	if (dec->zeros < ZEROS_GAP) {
		for (; dec->zeros; dec->zeros--)
			take_body(dec, 0);
		return;
	}
	dec->zeros = 0;
	dec->padded = true;
	garbage_end(dec);
	record_cut_as(dec, (struct htmtap_notice){ .kind = HTMTAP_GAP_SEAM,
						   .flags = HTMTAP_NOTICE_ZEROS,
						   .offset = dec->progress.offset - size });
	dec->excused = HTMTAP_WALK_WORDS;
}

/* A gap is reported between records. Of two in one record, drops add up, and a pause yields. */
static void stamp_gap(struct htmtap_decoder *dec, enum htmtap_notice_kind kind, __u64 count)
{
	if (!dec->deferred.kind || dec->deferred.kind == HTMTAP_GAP_PAUSED) {
		dec->deferred.kind = kind;
		dec->deferred.offset = dec->progress.offset;
	}
	dec->deferred.count += count;
	if (dec->expect == HTMTAP_EXPECT_HEAD) {
		garbage_end(dec);
		record_close(dec);
	}
}

static void stamp_time(struct htmtap_decoder *dec, __u64 word)
{
	__u32 kind = htmtap_stamp_kind(word), flags = htmtap_time_flags(word);

	dec->progress.side_drops += (kind == HTMTAP_STAMP_MARKER_DROPPED) +
				    !!(flags & HTMTAP_TIME_RESPONSE_DROPPED) +
				    !!(flags & HTMTAP_TIME_TRIGGER_DROPPED);
	if (flags & HTMTAP_TIME_FULL) {
		dec->full.offset = dec->progress.offset;
		dec->full.count++;
	}
	if (kind == HTMTAP_STAMP_TIME && !flags) {
		dec->progress.cycles += htmtap_bits(word, 36, 63);
		dec->timed = !dec->cycles_lost;
	} else if (kind == HTMTAP_STAMP_DROPPED) {
		stamp_gap(dec, HTMTAP_GAP_DROPPED, htmtap_bits(word, 28, 35));
	} else if (kind >= HTMTAP_STAMP_OVERFLOW) {
		/* What the kinds above it do to the time is not known. */
		dec->cycles_lost = true;
		dec->timed = false;
	}
}

static void stamp_start(struct htmtap_decoder *dec)
{
	__u64 offset = dec->progress.offset;

	if (offset <= HTMTAP_START_OFFSET) {
		dec->expect = HTMTAP_EXPECT_HEAD;
		dec->garbage = (struct htmtap_notice){};
		dec->progress.seq = 0;
	}
	dec->progress.started |= !dec->framed || offset <= HTMTAP_START_OFFSET;
}

/* False if no such stamp is known. */
static bool take_stamp(struct htmtap_decoder *dec, __u64 word)
{
	switch (htmtap_stamp_kind(word)) {
	case HTMTAP_STAMP_START:
		stamp_start(dec);
		return true;
	case HTMTAP_STAMP_SYNC:
		return true;
	case HTMTAP_STAMP_COMPLETE:
		dec->progress.complete = true;
		return true;
	case HTMTAP_STAMP_PAUSE:
		stamp_gap(dec, HTMTAP_GAP_PAUSED, 0);
		return true;
	case HTMTAP_STAMP_MARKER:
		dec->progress.markers++;
		dec->progress.side_drops += htmtap_bits(word, 63, 63);
		return true;
	}
	if (htmtap_stamp_kind(word) < HTMTAP_STAMP_TIME)
		return false;
	stamp_time(dec, word);
	return true;
}

/*
 * An address can look like a head. It was one if @word is what follows a head: a machine state, or
 * in place of a page word an address that has bits where no page word does.
 */
static bool address_was_head(const struct htmtap_decoder *dec, __u64 word)
{
	bool before_state = htmtap_word_opens(dec->address, HTMTAP_WORD_INSN);

	if (dec->expect == HTMTAP_EXPECT_WALK)
		return before_state && htmtap_state_plain(word) && !htmtap_walk_ends(word);
	if (dec->expect != HTMTAP_EXPECT_PAGE && dec->expect != HTMTAP_EXPECT_LINE_PAGE)
		return false;
	if (before_state)
		return htmtap_state_plain(word);
	return htmtap_word_kind(dec->address) && !htmtap_page_plain(word);
}

/* Whether @word, which looks like a head, can be an address here */
static bool may_be_address(const struct htmtap_decoder *dec, __u64 word)
{
	switch (dec->expect) {
	case HTMTAP_EXPECT_WALK:
		return htmtap_walk_goes_on(word);
	case HTMTAP_EXPECT_PAGE:
		return htmtap_head_data(dec->head) == HTMTAP_DATA_SEGMENT;
	default:
		return dec->expect == HTMTAP_EXPECT_EA || dec->expect == HTMTAP_EXPECT_LINE_EA;
	}
}

static void take_nonzero(struct htmtap_decoder *dec, __u64 word)
{
	bool between = dec->expect == HTMTAP_EXPECT_HEAD, is_head = htmtap_word_kind(word);

	if (htmtap_is_stamp(word) && !(between && is_head) && take_stamp(dec, word))
		return;
	if (address_was_head(dec, word)) {
		record_cut(dec);
		record_open(dec, dec->address);
	}
	if (is_head && !may_be_address(dec, word)) {
		if (!between)
			record_cut(dec);
		record_open(dec, word);
	} else if (between) {
		garbage_add(dec, word);
	} else {
		take_body(dec, word);
	}
}

void htmtap_decode_word(struct htmtap_decoder *dec, __u64 word)
{
	if (word) {
		take_zeros(dec);
		take_nonzero(dec, word);
	} else {
		dec->zeros++;
	}
	dec->progress.offset += 8;
}

bool htmtap_decode_between(const struct htmtap_decoder *dec)
{
	return dec->expect == HTMTAP_EXPECT_HEAD && !dec->zeros && !dec->padded && !dec->odd &&
	       !dec->garbage.count && !dec->full.count && !dec->partial_size &&
	       !dec->progress.complete && !dec->walks.waiting && !dec->displaced.running &&
	       dec->line.known;
}

bool htmtap_decode_at_rest(const struct htmtap_decoder *dec)
{
	return htmtap_decode_between(dec) && dec->holding && dec->flow != HTMTAP_FLOW_NONE &&
	       dec->last_state && htmtap_state_plain(dec->last_state);
}

/* Returns how many bytes it used. */
static size_t decode_some(struct htmtap_decoder *dec, const __u8 *in, size_t size)
{
	if (!dec->partial_size && size >= 8) {
		htmtap_decode_word(dec, htmtap_be64(in));
		return 8;
	}
	dec->partial[dec->partial_size++] = *in;
	dec->partial_size %= 8;
	if (!dec->partial_size)
		htmtap_decode_word(dec, htmtap_be64(dec->partial));
	return 1;
}

/*
 * A batch has room for a record in every word of HTMTAP_FEED_BYTES, and an address in every two.
 * Those of ordinary runs take at least twice as much.
 */
#define RUN_DISCOUNT 2

size_t htmtap_decoder_feed(struct htmtap_decoder *dec, struct htmtap_output *out, const __u8 *in,
			   size_t size)
{
	size_t done = 0, room = HTMTAP_FEED_BYTES;

	htmtap_output_begin(dec, out);
	while (done < size && !dec->progress.complete && !out->status) {
		size_t left = size - done, most = RUN_DISCOUNT * room, used = 0;

		/* It ends between two runs, so the next call need not begin word by word. */
		if (room < left && room <= HTMTAP_RUN_BYTES)
			break;
		if (htmtap_decode_between(dec))
			used = htmtap_decode_runs(dec, in + done, left < most ? left : most);
		dec->progress.offset += used;
		room -= used / RUN_DISCOUNT;
		if (!used) {
			used = decode_some(dec, in + done, left);
			room -= used;
		}
		done += used;
	}
	htmtap_output_end(dec);
	return done;
}

void htmtap_decoder_zeros(struct htmtap_decoder *dec, __u64 count)
{
	dec->zeros += count;
	dec->progress.offset += 8 * count;
}

/* No record followed the last "trace full" stamp, so it marks the end of the buffer. */
static void report_full(struct htmtap_decoder *dec)
{
	struct htmtap_notice notice = { .kind = HTMTAP_GAP_FULL, .offset = dec->full.offset };

	if (!dec->full.count)
		return;
	dec->progress.stalls += dec->full.count - 1;
	dec->full.count = 0;
	report(dec, &notice, false);
}

void htmtap_decoder_finish(struct htmtap_decoder *dec, struct htmtap_output *out)
{
	htmtap_output_begin(dec, out);
	if (dec->expect == HTMTAP_EXPECT_PAGE && !htmtap_word_kind(dec->address) &&
	    htmtap_head_data(dec->head) != HTMTAP_DATA_SEGMENT)
		dec->open.data[dec->parts] =
			(struct htmtap_address){ .ea = dec->address, .known = HTMTAP_HAS_EA };
	dec->cut = dec->expect != HTMTAP_EXPECT_HEAD || dec->partial_size;
	record_close(dec);
	if (!dec->framed && dec->garbage.count)
		dec->garbage.kind = HTMTAP_DAMAGE_WORDS;
	garbage_end(dec);
	report_full(dec);
	htmtap_insn_break(dec);
	htmtap_output_end(dec);
}

void htmtap_decoder_describe(const struct htmtap_decoder *dec, struct htmtap_window *window)
{
	const struct htmtap_progress *progress = &dec->progress;

	window->bytes =
		progress->offset + dec->partial_size - (progress->complete ? 0 : 8 * dec->zeros);
	window->markers = progress->markers;
	window->side_drops = progress->side_drops;
	window->skipped = dec->skipped;
	window->cut = dec->cut;
}

const struct htmtap_walk_pairs *htmtap_decoder_pairs(const struct htmtap_decoder *dec)
{
	return dec->walks.has_pairs ? &dec->walks.pairs : NULL;
}

static void decoder_move(struct htmtap_decoder *dec, __u64 offset)
{
	dec->progress.offset = offset;
	dec->progress.complete = false;
	dec->zeros = 0;
	dec->partial_size = 0;
	dec->excused = HTMTAP_WALK_WORDS;
	htmtap_insn_forget(dec);
}

void htmtap_decoder_resume(struct htmtap_decoder *dec, struct htmtap_output *out, __u64 offset)
{
	decoder_move(dec, offset);
	htmtap_output_begin(dec, out);
	report_here(dec, HTMTAP_GAP_SEAM);
	htmtap_output_end(dec);
}

void htmtap_decoder_restart(struct htmtap_decoder *dec, __u64 offset)
{
	decoder_move(dec, offset);
	dec->timed = false;
	dec->cycles_lost = true;
}
