// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/reservation.h"

#include <string.h>

#include "analysis/access.h"

#define CR0_EQ 2
#define BO_KIND 0x14 /* of a branch: whether it ignores the condition, and the count */
#define BO_CONDITION_ONLY 0x04
#define BO_IF_SET 0x08
#define STACK_POINTER 1
#define ISYNC 0x4c00012c

enum opcode {
	OPCODE_CMPLI = 10,
	OPCODE_CMPI = 11,
	OPCODE_ADDI = 14,
	OPCODE_ADDIS = 15,
	OPCODE_B = 18,
	OPCODE_RLWINM = 21,
	OPCODE_ORI = 24,
	OPCODE_XORIS = 27,
	OPCODE_ANDI = 28,
	OPCODE_RLD = 30,
	OPCODE_X = 31,
};

enum extended_opcode {
	X_CMP = 0,
	X_MFCR = 19,
	X_CMPL = 32,
	X_OR = 444,
	X_SYNC = 598,
	X_EXTSW = 986,
};

static bool is_compare(uint32_t word)
{
	uint32_t opcode = htmtap_bits32(word, 0, 5), extended = htmtap_bits32(word, 21, 30);

	return opcode == OPCODE_CMPLI || opcode == OPCODE_CMPI ||
	       (opcode == OPCODE_X && (extended == X_CMP || extended == X_CMPL));
}

/* What compilers put between a stcx. and its branch. Anything else might change CR0. */
static bool keeps_cr0(const struct htmtap_site *site)
{
	uint32_t word = site->insn, extended = htmtap_bits32(word, 21, 30);

	if (site->facts.op == HTMTAP_OP_LOAD || site->facts.op == HTMTAP_OP_STORE)
		return !(site->facts.flags & HTMTAP_ATOMIC) &&
		       !(word & 1 && word >> 26 == OPCODE_X);
	if (site->insn >> 32)
		return false;
	if (is_compare(word))
		return htmtap_bits32(word, 6, 8);
	switch (htmtap_bits32(word, 0, 5)) {
	case OPCODE_ADDI ... OPCODE_ADDIS:
	case OPCODE_B:
	case OPCODE_ORI ... OPCODE_XORIS:
		return true;
	case OPCODE_RLWINM:
	case OPCODE_RLD:
		return !(word & 1);
	case OPCODE_X:
		return !(word & 1) && (extended == X_MFCR || extended == X_OR ||
				       extended == X_SYNC || extended == X_EXTSW);
	default:
		return word == ISYNC;
	}
}

/* What @site, which follows a stcx., says of it */
static enum reservation_verdict stcx_judge(const struct htmtap_site *site)
{
	uint32_t options = htmtap_bits32(site->insn, 6, 10);

	if (site->flags & HTMTAP_DIVERTED)
		return STCX_UNKNOWN;
	if (keeps_cr0(site))
		return STCX_PENDING;
	if (!(site->flags & HTMTAP_HAS_TAKEN) || site->facts.branch > HTMTAP_BRANCH_RETURN ||
	    (options & BO_KIND) != BO_CONDITION_ONLY || htmtap_bits32(site->insn, 11, 15) != CR0_EQ)
		return STCX_UNKNOWN;
	return !(site->flags & HTMTAP_TAKEN) == !(options & BO_IF_SET) ? STCX_STORED : STCX_FAILED;
}

static void stcx_settle(struct reservations *reservations, enum reservation_verdict verdict)
{
	*reservations->verdict = verdict;
	if (verdict != STCX_PENDING)
		reservations->verdict = NULL;
}

static bool tests_register(uint32_t word, unsigned int reg)
{
	uint32_t opcode = htmtap_bits32(word, 0, 5);

	if (is_compare(word))
		return htmtap_bits32(word, 11, 15) == reg ||
		       (opcode == OPCODE_X && htmtap_bits32(word, 16, 20) == reg);
	return htmtap_bits32(word, 6, 10) == reg &&
	       (opcode == OPCODE_ANDI || (opcode == OPCODE_RLWINM && word & 1));
}

static void larx_follow(struct last_larx *last, const struct htmtap_site *site, uint64_t phys)
{
	if ((site->facts.branch == HTMTAP_BRANCH_RETURN && site->flags & HTMTAP_TAKEN) ||
	    (access_writes(&site->facts) && phys != last->phys))
		last->looping = false;
	last->tested |= last->stored && tests_register(site->insn, last->reg);
}

/*
 * A larx that finds a word taken either skips its stcx., or is part of an exchange that stores,
 * tests what it got, and goes round. Linux also clears the reservation with a larx of its stack.
 */
static enum reservation_verdict larx_judge(struct last_larx *last, const struct htmtap_site *site,
					   uint64_t phys)
{
	bool went_round = last->looping && last->tested && last->ip == site->ip.ea;
	bool again = last->ip && last->phys == phys && (!last->stored || went_round);

	if (!(site->facts.flags & HTMTAP_HAS_BASE) && site->facts.index == STACK_POINTER)
		return LARX_FIRST;
	*last = (struct last_larx){ site->ip.ea, phys, site->facts.reg, .looping = true };
	return again ? LARX_AGAIN : LARX_FIRST;
}

static void reservations_step(struct reservations *reservations, const struct record *rec,
			      uint16_t *verdict)
{
	const struct htmtap_site *site = rec->site;
	struct last_larx *last = &reservations->last[site->mode];

	if (reservations->verdict) {
		bool follows = rec->seq == reservations->next_seq++;
		enum reservation_verdict outcome = follows ? stcx_judge(site) : STCX_UNKNOWN;

		stcx_settle(reservations, outcome);
		last->looping &= outcome == STCX_PENDING || outcome == STCX_STORED;
	}
	if (last->looping)
		larx_follow(last, site, rec->addr->phys);
	if (site_is_larx(site)) {
		*verdict = larx_judge(last, site, rec->addr->phys);
	} else if (site_is_stcx(site)) {
		*verdict = STCX_PENDING;
		last->stored = true;
		reservations->verdict = verdict;
		reservations->next_seq = rec->seq + 1;
	}
}

static struct reservations *reservations_of(struct model *model)
{
	return container_of(model, struct reservations, model);
}

static bool reservations_observe(struct model *model, const struct batch *batch)
{
	batch_walk(rec, batch, WALK_ALL)
		if (rec.site->type == HTMTAP_INSN)
			reservations_step(reservations_of(model), &rec,
					  record_verdict(batch, &rec));
	return reservations_of(model)->verdict;
}

static void reservations_settle(struct model *model)
{
	if (reservations_of(model)->verdict)
		stcx_settle(reservations_of(model), STCX_UNKNOWN);
}

static void reservations_cut(struct model *model)
{
	memset(reservations_of(model)->last, 0, sizeof(reservations_of(model)->last));
}

void reservations_init(struct reservations *reservations)
{
	*reservations = (struct reservations){ { reservations_observe, reservations_cut,
						 reservations_settle } };
}
