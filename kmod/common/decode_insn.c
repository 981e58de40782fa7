// SPDX-License-Identifier: GPL-2.0-or-later
/* Completes each instruction from its neighbours, and puts it into a batch. */
#include "decoder.h"

/* The last instruction and a mark before it may have a seq from before this call. */
#define SEQ_BEHIND 2

void htmtap_output_begin(struct htmtap_decoder *dec, struct htmtap_output *out)
{
	dec->out = out;
	dec->folder.table = out->table;
	dec->folder.visits = (struct htmtap_visits){
		.all = out->visits,
		.addresses = out->addresses,
		.first_seq = dec->progress.seq - SEQ_BEHIND,
		.first_address = 1,
		.end_address = 1,
	};
	out->addresses[0] = (struct htmtap_address){};
}

static void output_emit(struct htmtap_decoder *dec)
{
	struct htmtap_visits *visits = &dec->folder.visits;
	struct htmtap_output *out = dec->out;
	int status;

	if (!out || !visits->records)
		return;
	htmtap_folder_close(&dec->folder);
	status = out->emit(out, visits);
	out->status = out->status ?: status;
	visits->all += visits->count;
	if (visits->cycles)
		visits->cycles += visits->count;
	visits->count = visits->records = 0;
	visits->first_address = visits->end_address;
}

void htmtap_output_time(struct htmtap_decoder *dec, bool timed)
{
	struct htmtap_visits *visits = &dec->folder.visits;

	if (!timed == !visits->cycles)
		return;
	output_emit(dec);
	visits->cycles = timed ? dec->out->cycles + (visits->all - dec->out->visits) : NULL;
}

void htmtap_output_end(struct htmtap_decoder *dec)
{
	output_emit(dec);
	dec->out->visit_count = dec->folder.visits.all - dec->out->visits;
	dec->out->address_count = dec->folder.visits.end_address;
	dec->out = NULL;
}

static __u8 insn_parts(const struct htmtap_insn *insn)
{
	if (insn->data[1].known)
		return 2;
	return insn->data[0].known || insn->site.type == HTMTAP_MARK;
}

void htmtap_insn_put(struct htmtap_decoder *dec, const struct htmtap_insn *insn)
{
	struct htmtap_site site = insn->site;
	__u32 data;

	if (!dec->out)
		return;
	htmtap_output_time(dec, insn->timed);
	site.parts = insn_parts(insn);
	data = htmtap_folder_add(&dec->folder, htmtap_site_find(dec->out->table, &site), insn->seq,
				 insn->cycles);
	for (int i = 0; i < site.parts; i++)
		dec->out->addresses[data + i] = insn->data[i];
}

void htmtap_insn_release(struct htmtap_decoder *dec)
{
	if (dec->holding)
		htmtap_insn_put(dec, &dec->last);
	dec->holding = false;
}

void htmtap_insn_flush(struct htmtap_decoder *dec)
{
	htmtap_insn_release(dec);
	output_emit(dec);
}

void htmtap_insn_break(struct htmtap_decoder *dec)
{
	htmtap_insn_flush(dec);
	htmtap_context_forget(&dec->contexts);
	dec->flow = HTMTAP_FLOW_NONE;
}

void htmtap_insn_forget(struct htmtap_decoder *dec)
{
	dec->line = (struct htmtap_address){};
	htmtap_marks_forget(&dec->marks);
	htmtap_walks_forget(&dec->walks);
	__builtin_memset(&dec->displaced, 0, sizeof(dec->displaced));
}

void htmtap_insn_site(struct htmtap_site *site, const struct htmtap_address *line, __u64 head)
{
	__u64 offset = line->known ? htmtap_head_offset(head) : 0;

	*site = (struct htmtap_site){
		.type = HTMTAP_INSN,
		.flags = HTMTAP_HAS_INSN,
		.insn = head >> 32,
		.ip = { line->ea | offset, line->phys | offset, .known = line->known },
	};
}

void htmtap_insn_open(struct htmtap_decoder *dec)
{
	dec->open = (struct htmtap_insn){
		.head = dec->head,
		.timed = dec->timed,
		.seq = dec->progress.seq++,
		.cycles = dec->progress.cycles,
	};
	htmtap_insn_site(&dec->open.site, &dec->line, dec->head);
}

/* A mark follows the load that completes it, and has that load's position. */
static void insn_feed_mark(struct htmtap_decoder *dec)
{
	const struct htmtap_insn *load = &dec->last;
	struct htmtap_insn mark = {
		.site = { .type = HTMTAP_MARK, .mode = load->site.mode, .ip = load->site.ip },
		.timed = load->timed,
		.seq = load->seq,
		.cycles = load->cycles,
	};

	if (!htmtap_marks_feed(&dec->marks, load, &mark.data[0].ea))
		return;
	htmtap_insn_release(dec);
	htmtap_insn_put(dec, &mark);
}

void htmtap_insn_hold(struct htmtap_decoder *dec)
{
	struct htmtap_site *site = &dec->open.site;
	bool same_state = site->mode && !htmtap_bits(dec->state ^ dec->last_state, 0, 9);

	if (dec->flow != HTMTAP_FLOW_NONE &&
	    !htmtap_branch_settle(&dec->last.site, dec->flow, site, same_state))
		site->flags |= HTMTAP_DIVERTED;
	htmtap_insn_release(dec);

	dec->flow = htmtap_branch_decode(site, dec->open.head);
	if (!site->ip.known)
		dec->flow = HTMTAP_FLOW_NONE;
	if (dec->walks.waiting)
		htmtap_walks_assign(&dec->walks, site, dec->open.data);
	dec->last = dec->open;
	dec->last_state = dec->state;
	dec->holding = true;
}

void htmtap_insn_close(struct htmtap_decoder *dec)
{
	if (dec->displaced.running && htmtap_displaced_take(dec))
		return;
	htmtap_insn_hold(dec);
	if (htmtap_is_mark_load(dec->last.site.insn))
		insn_feed_mark(dec);
	else if (htmtap_is_context_load(dec->last.site.insn))
		htmtap_context_take(dec);
	else if (dec->displaced.running)
		htmtap_displaced_complete(dec);
}
