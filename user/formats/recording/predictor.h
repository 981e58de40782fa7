/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How versions 1 and 2 store records: each as its differences from a guess.
 *
 * The predictor has an entry for each instruction address, with what happened there last time and
 * the entry that came next. It begins anew in each chunk. A record that was guessed right takes one
 * byte.
 */
#ifndef FORMATS_RECORDING_PREDICTOR_H
#define FORMATS_RECORDING_PREDICTOR_H

#include "formats/recording/wire.h"
#include "stream/builder.h"

#define MAX_ENTRIES 65536
#define PAGE_SHIFTS 4096

/* A record's first byte. What the bits announce follows in this order. */
#define HEAD_TAKEN (1U << 0) /* the flag itself */
#define HEAD_SITE (1U << 1)
#define HEAD_CHANGES (1U << 2)
#define HEAD_STEP (1U << 3)
#define HEAD_CYCLES (1U << 4)
#define HEAD_TARGET (1U << 5)
#define HEAD_STRIDE (1U << 6)
#define HEAD_SHIFT (1U << 7)

/* What seldom changes at an entry */
#define CHANGE_SHAPE (1U << 0)
#define CHANGE_INSN (1U << 1)
#define CHANGE_SRCLINE (1U << 2)
#define CHANGE_ADDR_SYM (1U << 3)
#define CHANGE_SYM (1U << 4)
#define CHANGE_ADDR_TYPE (1U << 5)
#define CHANGE_DSO (1U << 6)
#define CHANGE_LABEL (1U << 7)
#define CHANGE_SYMOFF (1U << 8)
#define CHANGE_ADDR2 (1U << 9)
#define CHANGE_FACTS (1U << 10)
/* From version 2 on */
#define CHANGE_SRCFILE (1U << 11)
#define CHANGE_INLINED (1U << 12)
#define CHANGE_TARGET_SYM (1U << 13)
#define CHANGE_DSO_IP (1U << 14)
#define CHANGE_SYM_START (1U << 15)
#define CHANGE_WALK (1U << 16)
#define CHANGE_ALL ((1U << 17) - 1)
/* Those that leave the entry's sites as they are */
#define CHANGE_DATA (CHANGE_ADDR_SYM | CHANGE_ADDR_TYPE | CHANGE_ADDR2 | CHANGE_SYM_START)

/* The part of an entry that every record needs */
struct guess {
	/* By HEAD_TAKEN. A site is its number in the stream, with its table's stamp above; or 0. */
	uint64_t sites[2];
	uint16_t next[2];
	uint8_t addr_known;
	uint8_t addr2_known;
	uint8_t parts;
	bool timed : 1;
	bool is_mark : 1;

	uint64_t step;	 /* of seq */
	uint64_t addr;	 /* the last effective address */
	uint64_t stride; /* of that */
	uint64_t shift;	 /* from there to the physical one */
	const char *addr_sym;
	const char *addr_type;
	uint64_t sym_start;
};

/* The rest of it */
struct entry {
	struct htmtap_site site; /* it has a mark's payload in `insn` */
	struct code_names names; /* but for the two offsets */
	uint64_t symoff;
	uint64_t dso_ip_plus_one;
	uint64_t addr2;
	uint64_t addr2_phys;
};

/* Behind a record */
struct predictor_place {
	uint16_t last;
	uint16_t *next; /* the guess, which is one of the last entry's */
	uint64_t seq;
	uint64_t cycles;
};

struct predictor {
	struct predictor_place place;
	unsigned int count;
	GPtrArray *strings;
	GPtrArray *aliases;	      /* of each of those */
	uint64_t shifts[PAGE_SHIFTS]; /* the last one seen in each class of 64 KiB pages */
	struct guess guesses[MAX_ENTRIES];
	struct entry entries[MAX_ENTRIES];
};

struct predictor *predictor_new(void);
void predictor_free(struct predictor *predictor);
/* For a new chunk */
void predictor_reset(struct predictor *predictor);

/* Returns the new entry's number. The caller has checked that there is room. */
uint16_t predictor_add(struct predictor *predictor, uint64_t ea, uint64_t phys);

static inline uint64_t *predictor_shift(struct predictor *predictor, uint64_t ea)
{
	return &predictor->shifts[(ea >> 16) % PAGE_SHIFTS];
}

static inline void guess_forget_sites(struct guess *guess)
{
	guess->sites[0] = guess->sites[1] = 0;
}

/* Reads which members of entry @number change, and those. */
void predictor_changes(struct predictor *predictor, struct wire *wire, uint16_t number);

/* Decodes up to the wire's end, the first record that is bad, or a status. Returns how many. */
uint64_t predictor_decode(struct predictor *predictor, struct wire *wire, struct builder *builder);

#endif
