/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inside of the decoder.
 *
 *	decode.c	finds the records among the words, and reports what is none
 *	decode_insn.c	completes each instruction from its neighbours, and makes the batches
 *	decode_run.c	does both at once for ordinary records, which are nearly all
 *	blocks.c	keeps the runs that it has seen for that
 *	decode_branch.c, decode_marks.c, decode_context.c, decode_displaced.c, decode_join.c
 */
#ifndef HTMTAP_DECODER_H
#define HTMTAP_DECODER_H

#include "context_reader.h"
#include "walk_reader.h"

#include <htmtap/branch.h>
#include <htmtap/decode.h>
#include <htmtap/trace_format.h>

#define HTMTAP_MARK_FIRST_LOAD 0x898b9000U /* lbz r12,-28672(r11) */
#define HTMTAP_MARK_NEXT_LOAD 0x880b9000U  /* lbz r0,-28672(r11) */
#define HTMTAP_MARKS_OPEN 32

/* An instruction that is in no batch yet. It has no padding, so two can be compared whole. */
struct htmtap_insn {
	struct htmtap_site site;
	struct htmtap_address data[2];
	__u64 head;
	__u64 timed;
	__u64 seq;
	__u64 cycles;
};

struct htmtap_open_mark {
	__u64 next_ip;
	__u64 stack_page;
	__u64 payload;
	__u32 pieces;
};

struct htmtap_marks {
	struct htmtap_open_mark open[HTMTAP_MARKS_OPEN]; /* oldest first */
	__u32 count;
	/* For htmtap_marks_join() */
	__u32 most;	/* open at a time */
	bool unmatched; /* a load belonged to no open mark */
};

#define HTMTAP_DISPLACEMENTS 8

/* An instruction that a probe has displaced, until it is put back */
struct htmtap_displacement {
	struct htmtap_displaced mark; /* its tid is 0 in a free entry */
	struct htmtap_address ip;
	struct htmtap_address data;
	__u64 resumed; /* user instructions since, as of a signal handler */
};

struct htmtap_displacements {
	struct htmtap_displacement entries[HTMTAP_DISPLACEMENTS];
	__u64 running; /* 1 more than the index of the current task's entry, or 0 */
};

enum htmtap_expect {
	HTMTAP_EXPECT_HEAD,
	HTMTAP_EXPECT_WALK,
	HTMTAP_EXPECT_LINE_EA,
	HTMTAP_EXPECT_LINE_PAGE,
	/* From here on, an instruction is open. */
	HTMTAP_EXPECT_STATE,
	HTMTAP_EXPECT_PREFIX,
	HTMTAP_EXPECT_EA,
	HTMTAP_EXPECT_PAGE,
};

struct htmtap_decoder {
	struct htmtap_progress progress;
	__u32 skipped; /* bytes of records whose beginning the dump does not hold */
	bool cut;      /* the dump ended inside a record */
	bool framed;   /* some record has opened */
	bool timed;    /* progress.cycles is known */
	bool cycles_lost;

	/* The open record */
	enum htmtap_expect expect;
	__u64 head;
	__u64 head_offset;
	__u64 state;
	__u64 address; /* the last effective address, or word of a walk */
	__u32 parts;   /* accesses or walk words so far */
	bool odd;      /* it, or the one just closed, has a word that is not plain */
	struct htmtap_insn open;

	/* What is no record */
	__u64 zeros;		       /* zero words, put off until something follows */
	bool padded;		       /* there were zeros since the last head */
	struct htmtap_notice garbage;  /* the run of words that are no records */
	struct htmtap_notice deferred; /* a gap that was stamped inside the open record */
	struct htmtap_notice full;     /* "trace full" stamps that no record has followed yet */
	__u32 excused;		       /* words that may be the rest of a record never seen */
	__u32 power8;
	__u8 partial[8];
	__u32 partial_size;

	/* The last instruction. It is held until the next one tells where it led. */
	bool holding;
	struct htmtap_insn last;
	enum htmtap_flow flow;
	__u64 last_state;

	struct htmtap_address line; /* of the instructions to come */
	struct htmtap_marks marks;
	struct htmtap_context_reader contexts;
	struct htmtap_displacements displaced;

	/* During a call. Without an output, instructions are dropped. */
	struct htmtap_output *out;
	struct htmtap_folder folder; /* what has not been emitted */

	struct htmtap_walk_reader walks; /* last, as htmtap_decoder_join() copies all before it */
};

/* decode.c */
void htmtap_decode_word(struct htmtap_decoder *dec, __u64 word);
/* Whether it stands between sound records, knows the line, and has nothing pending */
bool htmtap_decode_between(const struct htmtap_decoder *dec);
/* The same, and it holds an instruction that had an address */
bool htmtap_decode_at_rest(const struct htmtap_decoder *dec);

/* decode_insn.c */
void htmtap_output_begin(struct htmtap_decoder *dec, struct htmtap_output *out);
void htmtap_output_end(struct htmtap_decoder *dec);
/* Begins another batch unless this one is @timed too: all of a batch has cycles, or none of it. */
void htmtap_output_time(struct htmtap_decoder *dec, bool timed);
/* Sets @site to the instruction that @head opens in @line, without its mode and its outcome. */
void htmtap_insn_site(struct htmtap_site *site, const struct htmtap_address *line, __u64 head);
void htmtap_insn_open(struct htmtap_decoder *dec);
void htmtap_insn_close(struct htmtap_decoder *dec);
/* Settles the last instruction from the open one, which takes its place. */
void htmtap_insn_hold(struct htmtap_decoder *dec);
void htmtap_insn_put(struct htmtap_decoder *dec, const struct htmtap_insn *insn);
/* Puts the last instruction into the batch, if it is held. */
void htmtap_insn_release(struct htmtap_decoder *dec);
/* Emits every instruction. Whatever comes next did not follow them. */
void htmtap_insn_break(struct htmtap_decoder *dec);
/* The same, but what comes next does follow them. */
void htmtap_insn_flush(struct htmtap_decoder *dec);
/* After a drop or damage, nothing from before holds. */
void htmtap_insn_forget(struct htmtap_decoder *dec);

/* decode_run.c */
#define HTMTAP_RECORD_BYTES 40 /* an instruction with a prefix and an access */
/* The longest run, with an address record for each instruction, and the instruction after it */
#define HTMTAP_RUN_BYTES ((HTMTAP_RUN_SITES + 1) * (HTMTAP_RECORD_BYTES + 24))
/* For a decoder between records. Returns how many bytes it used. */
size_t htmtap_decode_runs(struct htmtap_decoder *dec, const __u8 *in, size_t size);

/* decode_branch.c */
/* Restores the word of @site, which @head opened. Returns what is left to settle. */
enum htmtap_flow htmtap_branch_decode(struct htmtap_site *site, __u64 head);
/*
 * Completes @branch from the instruction after it; both have addresses. An ordinary branch leaves
 * the machine state alone, and does not lead to a vector. False if an interrupt came between.
 */
bool htmtap_branch_settle(struct htmtap_site *branch, enum htmtap_flow flow,
			  const struct htmtap_site *next, bool same_state);

/* decode_marks.c */
/* Takes one of a mark's loads. True if that was its last, and then *@payload is the value. */
bool htmtap_marks_feed(struct htmtap_marks *marks, const struct htmtap_insn *load, __u64 *payload);
void htmtap_marks_forget(struct htmtap_marks *marks);
/*
 * Goes on as @later, which began with none. False if a mark from before might have gone on there.
 */
bool htmtap_marks_join(struct htmtap_marks *marks, const struct htmtap_marks *later);

/* decode_context.c */
/* Takes the last instruction, which is one of a context mark's loads. */
void htmtap_context_take(struct htmtap_decoder *dec);

/* decode_displaced.c */
void htmtap_displaced_expect(struct htmtap_decoder *dec, const struct htmtap_displaced *mark);
void htmtap_displaced_switch(struct htmtap_decoder *dec, __u32 tid);
/* Sees the open instruction, while an entry is running. True if that is to be left out. */
bool htmtap_displaced_take(struct htmtap_decoder *dec);
/* Once that instruction is held: puts the running entry back if the kernel has emulated it. */
void htmtap_displaced_complete(struct htmtap_decoder *dec);

HTMTAP_INLINE bool htmtap_machine_is_settled(enum htmtap_machine machine)
{
	return machine == HTMTAP_MACHINE_PARTITIONED || machine == HTMTAP_MACHINE_KVM_HOST;
}

HTMTAP_INLINE enum htmtap_mode htmtap_decoder_mode(const struct htmtap_decoder *dec, __u64 state)
{
	enum htmtap_mode mode = htmtap_state_mode(state);

	if (mode == HTMTAP_MODE_HYPERVISOR && dec->progress.machine == HTMTAP_MACHINE_BARE_METAL)
		return HTMTAP_MODE_KERNEL;
	return mode;
}

HTMTAP_INLINE bool htmtap_is_mark_load(__u64 insn)
{
	return insn == HTMTAP_MARK_FIRST_LOAD || insn == HTMTAP_MARK_NEXT_LOAD;
}

HTMTAP_INLINE __u64 htmtap_site_length(const struct htmtap_site *site)
{
	return site->insn >> 32 ? 8 : 4;
}

HTMTAP_INLINE struct htmtap_address htmtap_line_address(__u64 ea, __u64 page_word)
{
	ea &= ~HTMTAP_LINE_MASK;
	return (struct htmtap_address){ ea, htmtap_code_phys(page_word, ea),
					.known = HTMTAP_TRACED };
}

HTMTAP_INLINE struct htmtap_address htmtap_data_address(__u64 ea, __u64 page_word)
{
	return (struct htmtap_address){ ea, htmtap_data_phys(page_word, ea),
					.known = HTMTAP_TRACED };
}

#endif
