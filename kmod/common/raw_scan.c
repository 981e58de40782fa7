// SPDX-License-Identifier: GPL-2.0-or-later
#include "raw_scan.h"

#include <htmtap/trace_format.h>

static enum htmtap_finding scan_stamp(struct htmtap_raw_scan *scan, __u64 word)
{
	scan->said_full |= !!(htmtap_time_flags(word) & HTMTAP_TIME_FULL);
	switch (htmtap_stamp_kind(word)) {
	case HTMTAP_STAMP_START:
		return HTMTAP_FOUND_START;
	case HTMTAP_STAMP_COMPLETE:
		scan->load_words = 0;
		htmtap_context_forget(&scan->contexts);
		return HTMTAP_FOUND_COMPLETE;
	case HTMTAP_STAMP_DROPPED:
		scan->has_drops = true;
		scan->dropped += htmtap_bits(word, 28, 35);
		htmtap_context_forget(&scan->contexts);
		return HTMTAP_FOUND_DROP;
	default:
		return HTMTAP_FOUND_NOTHING;
	}
}

static enum htmtap_finding scan_load(struct htmtap_raw_scan *scan)
{
	const __u64 *load = scan->load;

	scan->load_words = 0;
	if (htmtap_state_mode(load[1]) != HTMTAP_MODE_KERNEL)
		return HTMTAP_FOUND_NOTHING;
	switch (htmtap_context_read(&scan->contexts, load[0] >> 32,
				    htmtap_data_phys(load[3], load[2]), &scan->context)) {
	case HTMTAP_CONTEXT_FOUND:
		scan->marked = true;
		return HTMTAP_FOUND_MARK;
	case HTMTAP_CONTEXT_STALE:
		return HTMTAP_FOUND_STALE;
	default:
		return HTMTAP_FOUND_LOAD;
	}
}

static enum htmtap_finding scan_word(struct htmtap_raw_scan *scan, __u64 word)
{
	if (htmtap_word_kind(word)) {
		scan->said_full = false;
		scan->load[0] = word;
		scan->load_words = htmtap_word_opens(word, HTMTAP_WORD_INSN) &&
				   htmtap_is_context_load(word >> 32);
	} else if (htmtap_is_stamp(word)) {
		return scan_stamp(scan, word);
	} else if (scan->load_words) {
		scan->load[scan->load_words++] = word;
		if (scan->load_words == sizeof(scan->load) / sizeof(*scan->load))
			return scan_load(scan);
	}
	return HTMTAP_FOUND_NOTHING;
}

size_t htmtap_raw_find(struct htmtap_raw_scan *scan, const __u8 *chunk, size_t size)
{
	enum htmtap_finding found = HTMTAP_FOUND_NOTHING;
	size_t at;

	for (at = 0; at < size && !found; at += 8)
		found = scan_word(scan, htmtap_be64(chunk + at));
	scan->found = found;
	return at;
}

size_t htmtap_raw_scan(struct htmtap_raw_scan *scan, const __u8 *chunk, size_t size)
{
	size_t at = 0;

	while (at < size && !scan->end) {
		at += htmtap_raw_find(scan, chunk + at, size - at);
		if (scan->found == HTMTAP_FOUND_COMPLETE)
			scan->end = HTMTAP_END_COMPLETE;
		else if (scan->found == HTMTAP_FOUND_STALE)
			scan->end = HTMTAP_END_STALE;
		else if (scan->found == HTMTAP_FOUND_MARK &&
			 scan->context.cause == HTMTAP_CONTEXT_STOP)
			scan->end = HTMTAP_END_MARK;
	}
	return at;
}
