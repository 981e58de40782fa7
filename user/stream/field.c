// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/field.h"

#include "stream/record_time.h"

#define FIELD_DESCRIBE(id, ...) [FIELD_##id] = { __VA_ARGS__ },
const struct field_info field_info[FIELD_COUNT] = { FIELDS(FIELD_DESCRIBE) };

const char *const type_names[] = { "insn", "mark", "bus", "sample" };
const char *const mode_names[] = { NULL, "user", "kernel", "hypervisor" };
const char *const op_names[] = { NULL, "other", "load", "store", "branch", "cache" };
static const char *const branch_names[HTMTAP_BRANCHES] = { NULL,     "jump",	"call",
							   "return", "syscall", "sysret" };

bool mark_text(uint64_t payload, char text[9])
{
	unsigned int length = 0;

	for (; g_ascii_isprint(payload & 0xff); payload >>= 8)
		text[length++] = (char)payload;
	text[length] = '\0';
	return length && !payload;
}

HTMTAP_INLINE bool number(uint64_t *value, uint64_t is, bool known)
{
	*value = is & -(uint64_t)known;
	return known;
}

HTMTAP_INLINE bool string(uint64_t *value, const char *is)
{
	*value = (uintptr_t)is;
	return is;
}

/* An address's four fields follow each other; @part counts from the first. */
HTMTAP_INLINE bool address(uint64_t *value, const struct htmtap_address *at, unsigned int part)
{
	switch (part) {
	case 0:
		return number(value, at->ea, at->known & HTMTAP_HAS_EA);
	case FIELD_IP_PHYS - FIELD_IP:
		return number(value, at->phys, at->known & HTMTAP_HAS_PHYS);
	case FIELD_IP_LOGICAL - FIELD_IP:
		return number(value, at->logical, at->known & HTMTAP_HAS_LOGICAL);
	default:
		return number(value, at->lp, at->known & HTMTAP_HAS_LOGICAL);
	}
}

HTMTAP_INLINE bool is_access(const struct htmtap_site *site)
{
	return site->type == HTMTAP_INSN && site->facts.op != HTMTAP_OP_BRANCH &&
	       site->facts.op > HTMTAP_OP_OTHER;
}

HTMTAP_INLINE const char *walk_name(const struct htmtap_site *site)
{
	static const char *const names[] = { NULL, "ip", "addr", "both" };

	return names[!!(site->flags & HTMTAP_WALK_IP) +
		     2 * !!(site->flags & (HTMTAP_WALK_ADDR | HTMTAP_WALK_ADDR2))];
}

HTMTAP_INLINE unsigned int walk_page_shift(const struct htmtap_site *site)
{
	return htmtap_page_shift((site->flags & HTMTAP_WALK_PAGE) >> HTMTAP_WALK_PAGE_SHIFT);
}

static const char *record_position(const struct batch *batch, uint64_t seq)
{
	static _Thread_local char text[POSITION_SIZE];

	return position_to_string((struct position){ batch->source, batch->window, seq },
				  batch->form, text);
}

static bool frame_field(enum field field, const struct batch *batch, const struct record *rec,
			bool interned, uint64_t *value)
{
	const struct frame *frame = batch->frames ? record_frame(batch, rec) : NULL;

	if (!frame)
		return number(value, 0, false);
	if (field == FIELD_OWN_LINE) {
		const char *line = rec->names->own_line ?: batch->frame_fields->own_line(frame);

		return string(value, line && *line ? line : NULL);
	}
	if (field == FIELD_DEPTH)
		return number(value, batch->frame_fields->depth(frame), true);
	return string(value, field == FIELD_CALLER ? batch->frame_fields->caller(frame)
						   : batch->frame_fields->stack(frame, interned));
}

HTMTAP_INLINE bool get(enum field field, const struct batch *batch, const struct record *rec,
		       uint64_t *value)
{
	static const struct task no_task;
	const struct task *task = batch->task ?: &no_task;
	const struct code_names *names = rec->names;
	const struct data_names *data_names = rec->data;
	const struct htmtap_site *site = rec->site;
	const struct htmtap_facts *facts = &site->facts;
	const struct htmtap_address *data = rec->addr;
	char text[9];

	switch (field) {
	case FIELD_TYPE:
		return string(value, type_names[site->type]);
	case FIELD_SOURCE:
		return string(value, batch->source);
	case FIELD_WINDOW:
		return number(value, batch->window, true);
	case FIELD_SEQ:
		return number(value, rec->seq, true);
	case FIELD_CYCLES:
		return number(value, batch->cycles ? record_cycles(batch, rec) : 0, batch->cycles);
	case FIELD_AT:
		return string(value, record_position(batch, rec->seq));
	case FIELD_TIME_NS:
		*value = batch->span ? span_time(batch->span, rec->seq) : 0;
		return number(value, *value, batch->span && span_is_timed(batch->span));
	case FIELD_OWN_LINE ... FIELD_STACK:
		return frame_field(field, batch, rec, false, value);
	case FIELD_CPU:
		return number(value, task->cpu, batch->task);
	case FIELD_PID:
		return number(value, task->pid, batch->task);
	case FIELD_TID:
		return number(value, task->tid, batch->task);
	case FIELD_COMM:
		return string(value, task->comm);
	case FIELD_MODE:
		return string(value, mode_names[site->mode]);
	case FIELD_IP ... FIELD_IP_LP:
		return address(value, &site->ip, field - FIELD_IP);
	case FIELD_ADDR ... FIELD_ADDR_LP:
		return address(value, data, field - FIELD_ADDR);
	case FIELD_ADDR2 ... FIELD_ADDR2_LP:
		return address(value, record_addr2(rec), field - FIELD_ADDR2);
	case FIELD_UNSTABLE:
		return number(value, true,
			      (site->ip.known | data->known | record_addr2(rec)->known) &
				      HTMTAP_UNSTABLE);
	case FIELD_INSN:
		return number(value, site->insn, site->flags & HTMTAP_HAS_INSN);
	case FIELD_ASM:
		return string(value, run_table_disassemble(batch->table, site));
	case FIELD_OP:
		return string(value, op_names[facts->op]);
	case FIELD_SIZE:
		return number(value, facts->size, facts->size);
	case FIELD_REG:
		return number(value, facts->reg, facts->flags & HTMTAP_HAS_REG);
	case FIELD_BASE:
		return number(value, facts->base, facts->flags & HTMTAP_HAS_BASE);
	case FIELD_INDEX:
		return number(value, facts->index, facts->flags & HTMTAP_HAS_INDEX);
	case FIELD_OFFSET:
		return number(value, facts->offset, facts->flags & HTMTAP_HAS_OFFSET);
	case FIELD_UPDATE:
		return number(value, !!(facts->flags & HTMTAP_UPDATE), is_access(site));
	case FIELD_ATOMIC:
		return number(value, !!(facts->flags & HTMTAP_ATOMIC), is_access(site));
	case FIELD_BRANCH:
		return string(value, branch_names[facts->branch]);
	case FIELD_TARGET:
		return number(value, site->target, site->flags & HTMTAP_HAS_TARGET);
	case FIELD_TAKEN:
		return number(value, !!(site->flags & HTMTAP_TAKEN),
			      site->flags & HTMTAP_HAS_TAKEN);
	case FIELD_WALK:
		return string(value, walk_name(site));
	case FIELD_PAGE_SIZE:
		return number(value, 1ULL << walk_page_shift(site), walk_page_shift(site));
	case FIELD_PAYLOAD:
		return number(value, data->ea, site->type == HTMTAP_MARK);
	case FIELD_TEXT:
		return number(value, data->ea,
			      site->type == HTMTAP_MARK && mark_text(data->ea, text));
	case FIELD_SYM:
		return string(value, names->sym);
	case FIELD_SYMOFF:
		return number(value, names_symoff(names, site->ip.ea), names->sym);
	case FIELD_DSO:
		return string(value, names->dso);
	case FIELD_SRCLINE:
		return string(value, names->srcline);
	case FIELD_NAME:
		return string(value, names->name);
	case FIELD_FUNCTION:
		return number(value, names->function, names->sym);
	case FIELD_INLINED:
		return string(value, names->inlined);
	case FIELD_SRCFILE:
		return string(value, names->srcfile);
	case FIELD_DSO_IP:
		return number(value, site->ip.ea - names->dso_bias, names->has_dso_ip);
	case FIELD_TARGET_SYM:
		return string(value, names->target_sym);
	case FIELD_ADDR_SYMOFF:
		return number(value, address_in_variable(data) - data_names->sym_start,
			      data_names->sym_start &&
				      data->known & (HTMTAP_HAS_EA | HTMTAP_HAS_LOGICAL));
	case FIELD_VALUE:
		return number(value, record_value(batch, rec)->number,
			      record_value(batch, rec)->certainty);
	case FIELD_ASSUMED:
		return number(value, true, record_value(batch, rec)->certainty == ASSUMED);
	case FIELD_ALLOC_SITE:
		return string(value, record_alloc_site(batch, rec));
	case FIELD_ALLOC_OFFSET:
		return number(value, record_value(batch, rec)->offset_plus_one - 1,
			      record_value(batch, rec)->offset_plus_one);
	case FIELD_LABEL:
		return string(value, names->label);
	case FIELD_ADDR_SYM:
		return string(value, data_names->sym);
	case FIELD_ADDR_TYPE:
		return string(value, data_names->type);
	case FIELD_ADDR_OWNER:
		return string(value, data_names->owner);
	case FIELD_ADDR_NODE:
		return number(value, data_names->node_plus_one - 1, data_names->node_plus_one);
	case FIELD_LINE:
	case FIELD_PAGE:
		return number(value,
			      data->logical & -(field == FIELD_LINE ? CACHE_LINE : REPORT_PAGE),
			      data->known & HTMTAP_HAS_LOGICAL);
	case FIELD_PHYS_LINE:
	case FIELD_PHYS_PAGE:
		return number(value,
			      data->phys & -(field == FIELD_PHYS_LINE ? CACHE_LINE : REPORT_PAGE),
			      data->known & HTMTAP_HAS_PHYS);
	case FIELD_COUNT:
		break;
	}
	return number(value, 0, false);
}

bool field_get(enum field field, const struct batch *batch, const struct record *rec,
	       uint64_t *value)
{
	return get(field, batch, rec, value);
}

bool field_get_interned(enum field field, const struct batch *batch, const struct record *rec,
			uint64_t *value)
{
	bool known;

	/* A table asks only once whether a site's records know a field. */
	if (field >= FIELD_OWN_LINE && field <= FIELD_STACK) {
		frame_field(field, batch, rec, true, value);
		return true;
	}
	known = field_get(field, batch, rec, value);
	if (known && (field == FIELD_ASM || field == FIELD_AT))
		*value = (uintptr_t)intern(field_string(*value));
	return known;
}

HTMTAP_INLINE void get_column(enum field field, const struct batch *batch,
			      const struct record_ref *list, unsigned int count, enum walk walk,
			      uint64_t *values)
{
	for (unsigned int i = 0; i < count; i++) {
		struct record rec = walk == WALK_WITH_DATA ? batch_access(batch, list[i])
							   : batch_record(batch, list[i]);

		if (walk == WALK_WITH_DATA)
			get(field, batch, &rec, &values[i]);
		else
			field_get_interned(field, batch, &rec, &values[i]);
	}
}

void field_column(enum field field, const struct batch *batch, const struct record_ref *list,
		  unsigned int count, enum walk walk, uint64_t *values)
{
	const struct batch copy = *batch;

	/* A loop for each field that can fill a column, so that the switch in get() folds away. */
#define FIELD_LOOP(id, name, kind, origin, ...)                                                    \
	case FIELD_##id:                                                                           \
		if ((origin) == OF_ADDRESS && walk == WALK_WITH_DATA)                              \
			return get_column(FIELD_##id, &copy, list, count, WALK_WITH_DATA, values); \
		break;

	switch (field) {
		FIELDS(FIELD_LOOP)
	case FIELD_COUNT:
		break;
	}
	get_column(field, &copy, list, count, WALK_SELECTED, values);
}
