// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * seq mode ip         lp:logical symbol (object)  instruction   data or destination
 * 412 user 0x10000a34 3:0x10a34  main+0x24 (demo) lwz r10,0(r9) 0x10020048 3:0x20048 hits [anon]
 */
#include "render/line.h"

#include "render/site_text.h"
#include "symbols/demangle.h"
#include "symbols/kallsyms.h"

#define SEQ_WIDTH 9
#define THREAD_WIDTH 15
#define EA_WIDTH 18
#define PLACE_WIDTH 18
#define SYMBOL_WIDTH 40
#define ASM_WIDTH 30
#define NAMES_BITS 5

struct seq_text {
	uint64_t hundreds;
	size_t length;
	char text[64];
};

/* Where the text for a variable and an owner is */
struct names_text {
	const char *sym;
	const char *owner;
	size_t start;
	size_t size;
};

/* What many lines of a batch have */
struct batch_text {
	struct out *text; /* it begins with their lead */
	struct names_text names[1 << NAMES_BITS];
};

struct field_list line_default_fields(void)
{
	static const enum field fields[] = {
		FIELD_SOURCE,	  FIELD_SEQ,   FIELD_MODE,    FIELD_IP,		  FIELD_IP_LP,
		FIELD_IP_LOGICAL, FIELD_SYM,   FIELD_SYMOFF,  FIELD_DSO,	  FIELD_ASM,
		FIELD_LABEL,	  FIELD_ADDR,  FIELD_ADDR_LP, FIELD_ADDR_LOGICAL, FIELD_ADDR_SYM,
		FIELD_ADDR_OWNER, FIELD_ADDR2, FIELD_TARGET,  FIELD_TAKEN,	  FIELD_PAYLOAD,
		FIELD_TEXT,	  FIELD_NAME,  FIELD_COMM,    FIELD_TID,
	};
	struct field_list list = { .count = sizeof(fields) / sizeof(fields[0]) };

	memcpy(list.fields, fields, sizeof(fields));
	return list;
}

HTMTAP_INLINE char *put_ea(char *at, uint64_t ea, bool known)
{
	char *end = at + EA_WIDTH;

	put_blanks(at, at);
	if (known)
		put_hex(end - 2 - hex_digits(ea), ea);
	else
		end[-1] = '-';
	return put_literal(end, " ");
}

/* With a prefix, so that it is not taken for a logical address */
static char *put_untranslated(char *at, const struct htmtap_address *address)
{
	if (!(address->known & HTMTAP_HAS_PHYS))
		return put_literal(at, "-");
	if (address->known & HTMTAP_UNSTABLE)
		return put_hex(put_literal(at, "unstable:"), address->phys);
	return put_hex(put_literal(at, "phys:"), address->phys);
}

/* Where an address is in memory */
HTMTAP_INLINE char *put_place(char *at, const struct htmtap_address *address, bool lp, bool logical)
{
	if (!(address->known & HTMTAP_HAS_LOGICAL))
		return put_untranslated(at, address);
	if (lp && address->lp < 10)
		*at++ = (char)('0' + address->lp);
	else if (lp)
		at = put_decimal(at, address->lp, 0);
	if (lp && logical)
		*at++ = ':';
	return logical ? put_hex(at, address->logical) : at;
}

/* Mostly, only the last two digits differ from the line before. */
static char *put_seq(char *at, struct seq_text *last, uint64_t seq)
{
	unsigned int rest = seq % 100;

	if (htmtap_unlikely(seq < 100))
		return put_literal(put_decimal(at, seq, SEQ_WIDTH), " ");
	if (seq / 100 != last->hundreds) {
		last->hundreds = seq / 100;
		last->length = put_decimal(last->text, seq, SEQ_WIDTH) - last->text;
	}
	memcpy(at, last->text, 24);
	at[last->length - 2] = (char)('0' + rest / 10);
	at[last->length - 1] = (char)('0' + rest % 10);
	return put_literal(at + last->length, " ");
}

static void out_origin(struct out *out, const bool *shown, const struct htmtap_site *site)
{
	static const char modes[HTMTAP_MODES][8] = { "-      ", "user   ", "kernel ", "hyperv " };
	char *at = out_room(out), *place;

	if (site->type != HTMTAP_BUS) {
		if (shown[FIELD_MODE])
			at = put_bytes(at, modes[site->mode], 8) - 1;
		if (shown[FIELD_IP])
			at = put_ea(at, site->ip.ea, site->ip.known & HTMTAP_HAS_EA);
		if (shown[FIELD_IP_LP] || shown[FIELD_IP_LOGICAL]) {
			place = at;
			at = put_place(at, &site->ip, shown[FIELD_IP_LP], shown[FIELD_IP_LOGICAL]);
			at = put_blanks(put_literal(at, " "), place + PLACE_WIDTH);
		}
	}
	out_commit(out, at);
}

/* Shortened, to leave room for the kernel's long function names. */
static const char *dso_short(const char *dso)
{
	const char *slash;

	if (*dso == '[' && !strcmp(dso, KERNEL_DSO))
		return "kernel";
	slash = strrchr(dso, '/');
	return slash ? slash + 1 : dso;
}

static void out_symbol(struct out *out, const bool *shown, const struct site *site)
{
	const struct code_names *names = site->names;
	g_autofree char *name = shown[FIELD_NAME] && names->name != names->sym
					? name_shorten(names->name, NAME_IN_TEXT)
					: NULL;
	size_t length = 0;

	if (shown[FIELD_SYM] || shown[FIELD_NAME])
		length = out_string(out, name ?: names->sym ?: "[unknown]");
	if (shown[FIELD_SYMOFF] && names->sym) {
		out_commit(out, put_hex(put_literal(out_room(out), "+"), site_symoff(site)));
		length += 3 + hex_digits(site_symoff(site));
	}
	if (shown[FIELD_DSO] && names->dso && !(length && sym_is_stand_in(names->sym))) {
		out_commit(out, put_literal(out_room(out), " ("));
		length += 3 + out_string(out, dso_short(names->dso));
		out_commit(out, put_literal(out_room(out), ")"));
	}
	out_pad(out, length, SYMBOL_WIDTH);
}

static void out_mark(struct out *out, const bool *shown, uint64_t payload)
{
	char text[9], *at = out_room(out);

	if (shown[FIELD_PAYLOAD])
		at = put_literal(put_hex(put_literal(at, "payload: "), payload), " ");
	if (shown[FIELD_TEXT] && mark_reads_as_text(payload, text))
		at = put_literal(stpcpy(at, text), " ");
	out_commit(out, at);
}

/* The instruction; or, where it cannot be spelled, its word and its class. */
static size_t out_instruction(struct out *out, const struct htmtap_site *site, const char *spelling)
{
	char *start, *at;

	if (spelling)
		return out_string(out, spelling);
	start = at = out_room(out);
	if (site->flags & HTMTAP_HAS_INSN)
		at = put_literal(put_hex(at, site->insn), " ");
	out_commit(out, stpcpy(at, op_names[site->facts.op] ?: "-"));
	return out->end - start;
}

HTMTAP_INLINE char *put_access(char *at, const bool *shown, const struct htmtap_address *address)
{
	if (shown[FIELD_ADDR] && (address->known & HTMTAP_HAS_EA))
		at = put_ea(at, address->ea, true);
	if (shown[FIELD_ADDR_LP] || shown[FIELD_ADDR_LOGICAL]) {
		at = put_place(at, address, shown[FIELD_ADDR_LP], shown[FIELD_ADDR_LOGICAL]);
		*at++ = ' ';
	}
	return at;
}

static void out_data_names(struct out *out, const bool *shown, const struct data_names *names)
{
	if (names->sym && shown[FIELD_ADDR_SYM])
		out_pad(out, out_string(out, names->sym), 0);
	if (names->owner && shown[FIELD_ADDR_OWNER]) {
		out_literal(out, "[");
		out_string(out, names->owner);
		out_literal(out, "] ");
	}
}

static G_GNUC_NO_INLINE void names_learn(struct out *text, const bool *shown,
					 const struct data_names *names, struct names_text *own)
{
	size_t start = out_size(text);

	out_data_names(text, shown, names);
	*own = (struct names_text){ names->sym, names->owner, start, out_size(text) - start };
}

HTMTAP_INLINE void out_known_names(struct out *out, const bool *shown, struct batch_text *known,
				   const struct data_names *names)
{
	uint64_t hash = htmtap_hash(0, (uintptr_t)names->sym ^ (uintptr_t)names->owner);
	struct names_text *own = &known->names[hash >> (64 - NAMES_BITS)];

	if (htmtap_unlikely(own->sym != names->sym || own->owner != names->owner))
		names_learn(known->text, shown, names, own);
	out_blocks(out, known->text->buffer + own->start, own->size);
}

static bool shows_destination(const bool *shown, const struct htmtap_site *site)
{
	if (site->flags & HTMTAP_TAKEN)
		return shown[FIELD_TARGET] && (site->flags & HTMTAP_HAS_TARGET);
	return (site->flags & HTMTAP_HAS_TAKEN) && shown[FIELD_TAKEN];
}

static char *put_destination(char *at, const struct htmtap_site *site)
{
	if (site->flags & HTMTAP_TAKEN)
		return put_literal(put_hex(put_literal(at, "=> "), site->target), " ");
	return put_literal(at, "not taken ");
}

static void out_extra(struct out *out, const struct field_list *extra, const struct batch *batch,
		      const struct record *rec)
{
	for (unsigned int i = 0; i < extra->count; i++) {
		enum field field = extra->fields[i];
		uint64_t value;

		if (!field_get(field, batch, rec, &value))
			continue;
		out_commit(out, put_literal(stpcpy(out_room(out), field_info[field].name), "="));
		out_pad(out, out_value(out, field, value), 0);
	}
}

/* Writes what the record is, and returns how much of that column it took. */
static size_t out_subject(struct out *out, const bool *shown, const struct batch *batch,
			  const struct record *rec)
{
	const struct htmtap_site *site = rec->site;
	const char *label = rec->names->label;

	if (site->type == HTMTAP_BUS)
		return label && shown[FIELD_LABEL] ? out_string(out, label) : 0;
	if (!shown[FIELD_ASM])
		return ASM_WIDTH;
	return out_instruction(out, site, run_table_disassemble(batch->table, site));
}

/* All that follows seq, up to the data if the site has any */
static void out_site(struct out *out, const struct line_layout *layout, const struct batch *batch,
		     const struct record *rec)
{
	const struct htmtap_site *site = rec->site;
	const bool *shown = layout->shown;
	bool destination = shows_destination(shown, site);
	size_t length;

	out_origin(out, shown, site);
	if (batch->named && site->type != HTMTAP_BUS &&
	    (shown[FIELD_SYM] || shown[FIELD_NAME] || shown[FIELD_DSO]))
		out_symbol(out, shown, record_site(rec));
	if (site->type == HTMTAP_MARK)
		return;
	length = out_subject(out, shown, batch, rec);
	if (site->parts || destination || layout->extra.count)
		out_pad(out, length, ASM_WIDTH);
	else
		out_pad(out, 0, 0);
	if (destination && !site->parts)
		out_commit(out, put_destination(out_room(out), site));
}

HTMTAP_INLINE void out_data(struct out *out, const bool *shown, struct batch_text *known,
			    const struct batch *batch, const struct record *rec)
{
	const struct htmtap_address *addr = rec->addr;
	const struct htmtap_site *site = rec->site;

	if (htmtap_unlikely(site->type == HTMTAP_MARK)) {
		out_mark(out, shown, record_payload(rec));
		return;
	}
	if (addr->known)
		out_commit(out, put_access(out_room(out), shown, addr));
	if (batch->data)
		out_known_names(out, shown, known, rec->data);
	if (htmtap_unlikely(site->parts == 2) && shown[FIELD_ADDR2])
		out_commit(out, put_access(put_literal(out_room(out), "and "), shown,
					   record_addr2(rec)));
	if (htmtap_unlikely(shows_destination(shown, site)))
		out_commit(out, put_destination(out_room(out), site));
}

static G_GNUC_NO_INLINE const char *site_learn(struct site_text *text,
					       const struct line_layout *layout,
					       const struct batch *batch, const struct record *rec)
{
	struct out *arena = site_text_add(text, record_site(rec));
	size_t start = out_size(arena), opened = segment_open(arena);

	out_site(arena, layout, batch, rec);
	segment_close(arena, opened);
	return arena->buffer + start;
}

/* Where the trace has threads, the hypervisor and other partitions get a dash. */
static void out_thread(struct out *out, const bool *shown, const struct task *task)
{
	if (!task)
		out_literal(out, "-");
	if (task && shown[FIELD_COMM])
		out_string(out, task->comm);
	if (task && shown[FIELD_TID])
		out_printf(out, "%s%u", shown[FIELD_COMM] ? "/" : "", task->tid);
}

/* The columns that all lines of @batch begin with */
static void out_lead(struct out *out, const bool *shown, const struct batch *batch)
{
	size_t start;

	if (shown[FIELD_SOURCE] && batch->source)
		out_pad(out, out_string(out, batch->source), field_info[FIELD_SOURCE].width);
	if (!batch->thread || !(shown[FIELD_COMM] || shown[FIELD_TID]))
		return;
	start = out_size(out);
	out_thread(out, shown, batch->task);
	out_pad(out, out_size(out) - start, THREAD_WIDTH);
}

static int lines_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	const struct line_layout *layout = container_of(consumer, struct line_layout, consumer);
	struct site_text *text = state;
	struct seq_text seq = {};
	struct batch_text known = { text->of_batch };
	struct out *out = batch->out;
	size_t lead_size;

	site_text_enter(text, batch);
	out_lead(known.text, layout->shown, batch);
	lead_size = out_size(known.text);
	batch_for_each(rec, batch) {
		out_blocks(out, known.text->buffer, lead_size);
		if (layout->shown[FIELD_SEQ])
			out_commit(out, put_seq(out_room(out), &seq, rec.seq));
		out_segment(out, site_text_find(text, record_site(&rec))
					 ?: site_learn(text, layout, batch, &rec));
		if (rec.addr != &no_address)
			out_data(out, layout->shown, &known, batch, &rec);
		if (layout->extra.count)
			out_extra(out, &layout->extra, batch, &rec);
		out_end_line(out);
	}
	return out->status;
}

void line_layout_init(struct line_layout *layout, const struct field_list *fields)
{
	struct field_list placed = line_default_fields();

	*layout = (struct line_layout){ { .needs = field_list_needs(fields),
					  .state_new = site_text_new,
					  .state_free = site_text_free,
					  .batch = lines_batch } };
	for (unsigned int i = 0; i < fields->count; i++) {
		layout->shown[fields->fields[i]] = true;
		if (!field_list_has(&placed, fields->fields[i]))
			field_list_add(&layout->extra, fields->fields[i]);
	}
}
