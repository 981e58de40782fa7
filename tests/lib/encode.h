/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes POWER10 core traces. It shares nothing with the decoder in include/, so that each checks
 * the other. Bits are numbered IBM's way: 0 is the most significant.
 *
 *	struct encoder encoder = { .next = words };
 *
 *	encode_word(&encoder, encode_stamp(ENCODE_START));
 *	encode_insn(&encoder, &(struct encode_insn){ .ip = ..., .word = ... });
 *
 * The caller sees to it that there is room: an instruction takes ENCODE_MAX_WORDS at most.
 */
#ifndef TESTS_ENCODE_H
#define TESTS_ENCODE_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>

#define ENCODE_MAX_WORDS 10

/* Machine state */
#define ENCODE_HV (1ULL << 63)
#define ENCODE_PR (1ULL << 62)
#define ENCODE_IR (1ULL << 61)
#define ENCODE_DR (1ULL << 60)
#define ENCODE_EE (1ULL << 59)
#define ENCODE_LE (1ULL << 55)
#define ENCODE_SF (1ULL << 54)
#define ENCODE_KERNEL (ENCODE_IR | ENCODE_DR | ENCODE_LE | ENCODE_SF)
#define ENCODE_USER (ENCODE_KERNEL | ENCODE_PR | ENCODE_EE)

/* Bits 20 to 27 of a stamp */
enum encode_stamp_kind {
	ENCODE_START = 0x00,
	ENCODE_COMPLETE = 0x10,
	ENCODE_SYNC = 0x40,
	ENCODE_TIME = 0x80,
	ENCODE_BUFFER_FULL = 0x82,
};

struct encode_access {
	uint64_t addr, phys; /* the low 12 bits of phys are not recorded */
};

struct encode_insn {
	uint64_t ip, ip_phys, state;
	uint32_t word;	       /* as the program has it; the suffix, if prefixed */
	uint32_t prefix;       /* 0 if there is none */
	unsigned int accesses; /* 0 to 2; 3 writes access[0] as it is, as a segment entry */
	struct encode_access access[2];
};

struct encoder {
	uint64_t *next; /* where the next word goes */
	bool placed;	/* an address record is in force; clear it to get a new one */
	uint64_t line, page;
};

static inline uint64_t encode_field(uint64_t value, int first, int last)
{
	return (value & (~0ULL >> (63 - last + first))) << (63 - last);
}

static inline uint32_t encode_put32(uint64_t value, int first, int last)
{
	return encode_field(value, 32 + first, 32 + last);
}

static inline uint32_t encode_get32(uint32_t word, int first, int last)
{
	return word << first >> (31 - last + first);
}

static inline void encode_word(struct encoder *encoder, uint64_t word)
{
	*encoder->next++ = htobe64(word);
}

static inline uint64_t encode_stamp(enum encode_stamp_kind kind)
{
	return encode_field(0xaceff, 0, 19) | encode_field(kind, 20, 27);
}

/* For complete, pause and time stamps */
static inline uint64_t encode_stamp_cycles(enum encode_stamp_kind kind, uint64_t cycles)
{
	return encode_stamp(kind) | encode_field(cycles, 36, 63);
}

static inline uint64_t encode_opener(unsigned int kind)
{
	return encode_field(kind, 34, 35) | encode_field(0xabcdf, 36, 55);
}

static inline void encode_address(struct encoder *encoder, uint64_t ip, uint64_t ip_phys)
{
	encoder->placed = true;
	encoder->line = ip & ~127ULL;
	encoder->page = ip_phys >> 12;
	encode_word(encoder, encode_opener(3));
	encode_word(encoder, encoder->line);
	encode_word(encoder, encode_field(encoder->page, 0, 39));
}

/* A page-table walk of 1 to 38 words, which say nothing but where they end */
static inline void encode_walk(struct encoder *encoder, bool data_side, unsigned int words)
{
	encode_word(encoder, encode_field(data_side, 0, 0) | encode_opener(1));
	while (words--)
		encode_word(encoder, encode_field(!words, 7, 7) | 1);
}

/* The low bits of a direct branch's target; *segment says where the others come from. */
static inline uint32_t encode_target(uint32_t word, uint64_t ip, int bits, uint32_t *segment)
{
	uint64_t sign = 1ULL << (bits - 1), low = (1ULL << bits) - 1;
	uint64_t target = ((word & low & ~3ULL) ^ sign) - sign;

	if (word & 2) {
		*segment = 2;
	} else {
		target += ip;
		*segment = (target >> bits) - (ip >> bits);
	}
	return target & low;
}

static inline uint32_t encode_condition(uint32_t word)
{
	return encode_put32(encode_get32(word, 6, 9), 5, 8) |
	       encode_put32(encode_get32(word, 10, 10), 13, 13) |
	       encode_put32(encode_get32(word, 11, 11), 10, 10) |
	       encode_put32(encode_get32(word, 12, 15), 15, 18);
}

static inline uint32_t encode_form(uint32_t word, uint32_t form, uint32_t segment)
{
	return encode_put32(word, 1, 1) | encode_put32(segment, 2, 3) | encode_put32(form, 11, 12);
}

static inline uint32_t encode_b(uint32_t word, uint64_t ip)
{
	uint32_t segment, target = encode_target(word, ip, 26, &segment);

	return encode_form(word, 0, segment) | encode_put32(target >> 19, 4, 10) |
	       encode_put32(target >> 2, 15, 31);
}

static inline uint32_t encode_bc(uint32_t word, uint64_t ip)
{
	uint32_t segment, target = encode_target(word, ip, 16, &segment);

	return encode_form(word, 1, segment) | encode_condition(word) |
	       encode_put32(target >> 15, 4, 4) | encode_put32(target >> 2, 19, 31);
}

static inline uint32_t encode_indirect(uint32_t word, uint32_t form, bool tar)
{
	return encode_form(word, form, 2) | encode_put32(1, 4, 4) | encode_condition(word) |
	       encode_put32(tar, 20, 20) | encode_put32(encode_get32(word, 19, 20), 21, 22);
}

/* Rewrites a branch as the hardware does, and says whether the word was one. */
static inline bool encode_recode(uint32_t *word, uint64_t ip)
{
	uint32_t primary = encode_get32(*word, 0, 5), extended = encode_get32(*word, 21, 30);
	bool returns = primary == 19 && (extended == 18 || extended == 82); /* rfid, rfscv */
	bool mtmsrd = primary == 31 && extended == 178;

	if (primary == 18)
		*word = encode_b(*word, ip);
	else if (primary == 16)
		*word = encode_bc(*word, ip);
	else if (primary == 19 && extended == 16)
		*word = encode_indirect(*word, 2, false);
	else if (primary == 19 && (extended == 528 || extended == 560))
		*word = encode_indirect(*word, 3, extended == 560);
	else if ((primary == 17 || returns || mtmsrd) && !encode_get32(*word, 11, 14))
		*word |= encode_put32(3, 11, 12);
	else
		return false;
	return true;
}

static inline void encode_accesses(struct encoder *encoder, const struct encode_insn *insn)
{
	if (insn->accesses == 3) {
		encode_word(encoder, insn->access[0].addr);
		encode_word(encoder, insn->access[0].phys);
		return;
	}
	for (unsigned int i = 0; i < insn->accesses; i++) {
		encode_word(encoder, insn->access[i].addr);
		encode_word(encoder, encode_field(insn->access[i].phys >> 12, 0, 40));
	}
}

/* One instruction, after an address record if it is in another line or page than the last. */
static inline void encode_insn(struct encoder *encoder, const struct encode_insn *insn)
{
	uint32_t word = insn->word;
	bool branch = !insn->prefix && encode_recode(&word, insn->ip);

	if (!encoder->placed || encoder->line != (insn->ip & ~127ULL) ||
	    encoder->page != insn->ip_phys >> 12)
		encode_address(encoder, insn->ip, insn->ip_phys);
	encode_word(encoder, encode_field(word, 0, 31) | encode_field(branch, 32, 32) |
				     encode_field(insn->prefix != 0, 33, 33) | encode_opener(2) |
				     encode_field((insn->ip & 127) >> 2, 56, 61) |
				     encode_field(insn->accesses, 62, 63));
	encode_word(encoder, insn->state);
	if (insn->prefix)
		encode_word(encoder, encode_field(insn->prefix, 0, 31));
	encode_accesses(encoder, insn);
}

#endif
