// SPDX-License-Identifier: GPL-2.0-or-later
/* Encode, then decode: the input comes back, however the stream is split or disturbed. */
#include <glib.h>

#include <htmtap/decode.h>
#include <htmtap/trace_format.h>

#include "lib/random_trace.h"

#define SEEDS 40
#define LENGTH 1000
#define SITES 8192 /* so few that their numbers start again */

struct trace {
	GRand *rand;
	struct encode_insn insns[LENGTH];
	uint64_t words[LENGTH * 64];
	size_t size;
};

struct decoded {
	GArray *records;
	GArray *notices;
};

/* With walks and padding between the records, and stamps between any two words. */
static struct trace *trace_new(guint32 seed)
{
	struct trace *trace = g_new0(struct trace, 1);
	struct encoder out = { trace->words }, encoder = {};
	GRand *rand = trace->rand = g_rand_new_with_seed(seed);

	for (unsigned int i = 0; i < LENGTH; i++) {
		uint64_t words[ENCODE_MAX_WORDS + 1 + HTMTAP_WALK_WORDS];

		trace->insns[i] = random_insn(rand, i ? &trace->insns[i - 1] : NULL);
		encoder.next = words;
		if (!below(rand, 40))
			encode_walk(&encoder, below(rand, 2), 1 + below(rand, HTMTAP_WALK_WORDS));
		encode_insn(&encoder, &trace->insns[i]);
		for (uint64_t *word = words; word < encoder.next; word++) {
			if (!below(rand, 50))
				encode_word(&out, encode_stamp_cycles(ENCODE_TIME, 7));
			*out.next++ = *word;
		}
		out.next += below(rand, 30) ? 0 : below(rand, 4);
	}
	encode_word(&out, encode_stamp(ENCODE_SYNC));
	trace->size = 8 * (out.next - trace->words);
	return trace;
}

static void trace_free(struct trace *trace)
{
	g_rand_free(trace->rand);
	g_free(trace);
}

struct decoding {
	struct htmtap_output out;
	struct decoded got;
	struct htmtap_table table;
	struct htmtap_visit visits[HTMTAP_VISITS];
	struct htmtap_address addresses[HTMTAP_ADDRESSES];
	__u64 cycles[HTMTAP_VISITS];
};

static int keep_records(struct htmtap_output *out, const struct htmtap_visits *visits)
{
	for (unsigned int i = 0; i < visits->count; i++) {
		for (unsigned int j = 0; j < out->table->runs[visits->all[i].run].length; j++) {
			struct htmtap_record rec = htmtap_visit_record(out->table, visits, i, j);

			g_array_append_val(((struct decoding *)out)->got.records, rec);
		}
	}
	return 0;
}

static int keep_notice(struct htmtap_output *out, const struct htmtap_notice *notice)
{
	g_array_append_vals(((struct decoding *)out)->got.notices, notice, 1);
	return 0;
}

static struct htmtap_output *output_of(struct decoding *decoding)
{
	if (!htmtap_table_fits(&decoding->table, 1))
		htmtap_table_clear(&decoding->table);
	return &decoding->out;
}

static void decoding_init(struct decoding *d, void *memory)
{
	d->out = (struct htmtap_output){ &d->table, d->visits,	  d->addresses,
					 d->cycles, keep_records, keep_notice };
	d->got = (struct decoded){ g_array_new(FALSE, FALSE, sizeof(struct htmtap_record)),
				   g_array_new(FALSE, FALSE, sizeof(struct htmtap_notice)) };
	htmtap_table_init(&d->table, memory, SITES);
}

/* In pieces of 1 to @most bytes, each in an allocation of its own for the sanitizer to guard. */
static struct decoded decode(struct trace *trace, size_t size, size_t most)
{
	g_autofree struct htmtap_decoder *dec = g_malloc(htmtap_decoder_size());
	g_autofree void *memory = g_malloc0(htmtap_table_size(SITES));
	g_autofree struct decoding *d = g_new0(struct decoding, 1);

	decoding_init(d, memory);
	htmtap_decoder_init(dec);
	for (size_t done = 0, piece; done < size; done += piece) {
		g_autofree uint8_t *copy = NULL;

		piece = 1 + below(trace->rand, most);
		piece = MIN(piece, size - done);
		copy = g_memdup2((uint8_t *)trace->words + done, piece);
		g_assert_cmpuint(htmtap_decoder_feed(dec, output_of(d), copy, piece), ==, piece);
	}
	htmtap_decoder_finish(dec, output_of(d));
	g_assert_cmpint(d->out.status, ==, 0);
	return d->got;
}

static void decoded_free(struct decoded *got)
{
	g_array_unref(got->records);
	g_array_unref(got->notices);
}

static const struct htmtap_record *record_at(const struct decoded *got, unsigned int index)
{
	return &g_array_index(got->records, struct htmtap_record, index);
}

/* A part may be missing unless the record is @whole, but none may be wrong. */
static void check_address(const struct htmtap_address *at, bool exists, struct encode_access is,
			  bool whole)
{
	if (whole || !exists)
		g_assert_cmphex(at->known, ==, exists ? HTMTAP_HAS_EA | HTMTAP_HAS_PHYS : 0);
	if (at->known & HTMTAP_HAS_EA)
		g_assert_cmphex(at->ea, ==, is.addr);
	if (at->known & HTMTAP_HAS_PHYS)
		g_assert_cmphex(at->phys, ==, is.phys);
}

static void check_record(const struct htmtap_record *rec, const struct encode_insn *insn,
			 bool whole)
{
	enum htmtap_mode mode = insn->state & ENCODE_PR	  ? HTMTAP_MODE_USER
				: insn->state & ENCODE_HV ? HTMTAP_MODE_HYPERVISOR
							  : HTMTAP_MODE_KERNEL;

	if (whole || (rec->flags & HTMTAP_HAS_INSN))
		g_assert_cmphex(rec->insn, ==, (uint64_t)insn->prefix << 32 | insn->word);
	if (whole || rec->mode)
		g_assert_cmpint(rec->mode, ==, mode);
	check_address(&rec->ip, true, (struct encode_access){ insn->ip, insn->ip_phys }, whole);
	check_address(&rec->addr, insn->accesses > 0, insn->access[0], whole);
	check_address(&rec->addr2, insn->accesses > 1, insn->access[1], whole);
}

/* What needs the neighbours must not depend on the path through the decoder either. */
static void check_alike(const struct htmtap_record *rec, const struct htmtap_record *other)
{
	g_assert_cmphex(rec->flags, ==, other->flags);
	g_assert_cmpuint(rec->cycles, ==, other->cycles);
	if (rec->flags & HTMTAP_HAS_TARGET)
		g_assert_cmphex(rec->target, ==, other->target);
}

static void test_round_trip(void)
{
	static const size_t pieces[] = { 7, 40, 1000, HTMTAP_FEED_BYTES };

	for (guint32 seed = 0; seed < SEEDS; seed++) {
		struct trace *trace = trace_new(seed);
		struct decoded bytewise = decode(trace, trace->size, 1);

		for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
			struct decoded got = decode(trace, trace->size, pieces[i]);

			g_assert_cmpuint(got.notices->len, ==, 0);
			g_assert_cmpuint(got.records->len, ==, LENGTH);
			for (unsigned int seq = 0; seq < LENGTH; seq++) {
				g_assert_cmpuint(record_at(&got, seq)->seq, ==, seq);
				check_record(record_at(&got, seq), &trace->insns[seq], true);
				check_alike(record_at(&got, seq), record_at(&bytewise, seq));
			}
			decoded_free(&got);
		}
		decoded_free(&bytewise);
		trace_free(trace);
	}
}

/* Stretches of the densest kinds: ordinary records with an access or none, and heads alone */
static unsigned int encode_dense(struct trace *trace)
{
	struct encode_insn insn = { 0x10000, 0x20000, ENCODE_USER,
				    .access = { { 0x30000, 0x40000 } } };
	struct encoder encoder = { trace->words };
	unsigned int count = 0, kind = 0;

	for (; encoder.next + ENCODE_MAX_WORDS < trace->words + G_N_ELEMENTS(trace->words);
	     count++) {
		if (!below(trace->rand, 1500)) {
			kind = below(trace->rand, 3);
			encoder.placed = false;
		}
		insn.ip = 0x10000 + count % 32 * 4;
		insn.word = count % 32 < 31 ? 0x81490000 : 0x4bffff84; /* lwz, or b to the start */
		insn.accesses = kind == 1 && count % 32 < 31;
		encode_insn(&encoder, &insn);
		encoder.next -= kind == 2;
	}
	trace->size = 8 * (encoder.next - trace->words);
	return count;
}

static void test_a_call_fits_a_batch(void)
{
	for (guint32 seed = 0; seed < SEEDS / 4; seed++) {
		g_autofree struct htmtap_decoder *dec = g_malloc(htmtap_decoder_size());
		g_autofree void *memory = g_malloc0(htmtap_table_size(SITES));
		g_autofree struct decoding *d = g_new0(struct decoding, 1);
		struct trace *trace = trace_new(seed);
		unsigned int count = encode_dense(trace);
		size_t most = 0;

		decoding_init(d, memory);
		htmtap_decoder_init(dec);
		for (size_t done = 0, used; done < trace->size; done += used) {
			unsigned int before = d->got.records->len;

			used = htmtap_decoder_feed(dec, output_of(d),
						   (uint8_t *)trace->words + done,
						   trace->size - done);
			most = MAX(most, used);
			g_assert_cmpuint(d->got.records->len - before, <=, HTMTAP_VISITS);
			g_assert_cmpuint(d->out.address_count, <=, HTMTAP_ADDRESSES);
		}
		htmtap_decoder_finish(dec, output_of(d));
		g_assert_cmpuint(d->got.records->len, ==, count);
		g_assert_cmpuint(most, >, HTMTAP_FEED_BYTES);
		decoded_free(&d->got);
		trace_free(trace);
	}
}

/* A few lines of code, mostly straight on. Each word has two forms, which may come in turns. */
#define CODE_WORDS 160

static struct encode_insn code_word(GRand *rand, unsigned int stay)
{
	struct encode_insn insn = random_insn(rand, NULL);

	if (below(rand, stay))
		insn.word = g_rand_int(rand) | 1U << 31;
	insn.accesses = insn.word >> 31 ? below(rand, 2) + !below(rand, 10 * stay) : 0;
	insn.state = below(rand, 50) ? ENCODE_USER : ENCODE_KERNEL;
	return insn;
}

/* Runs that code again and again. The greater @stay, the rarer are jumps and odd records. */
static void encode_revisits(struct trace *trace, unsigned int stay)
{
	struct encode_insn code[CODE_WORDS][2];
	struct encoder encoder = { trace->words };
	unsigned int at = 0, frame = 1;
	GRand *rand = trace->rand;

	for (unsigned int i = 0; i < 2 * CODE_WORDS; i++)
		code[i / 2][i % 2] = code_word(rand, stay);
	while (encoder.next + ENCODE_MAX_WORDS < trace->words + G_N_ELEMENTS(trace->words)) {
		struct encode_insn insn = code[at][!below(rand, 60)];
		uint32_t indirect = 19U << 26 | 4 << 21 | 16 << 1;
		bool leaves = !below(rand, stay);

		if (leaves && below(rand, stay))
			insn = (struct encode_insn){ .state = insn.state, .word = indirect };
		insn.ip = 0x10000 + 4 * at;
		insn.ip_phys = frame << 12 | insn.ip % 0x1000;
		insn.prefix ^= insn.prefix && !below(rand, 10);
		insn.access[0].addr =
			below(rand, 20 * stay) ? random_bits(rand, 20) : random_address(rand);
		insn.access[0].phys = (uint64_t)below(rand, 50 * stay) << 12;
		encoder.placed &= below(rand, 100) != 0;
		encode_insn(&encoder, &insn);
		at = (leaves ? below(rand, 8 + 200 / stay) * 19 : at + 1 + !!insn.prefix) %
		     CODE_WORDS;
		frame = below(rand, frame ? 300 : 3) ? frame : below(rand, 3);
	}
	trace->size = 8 * (encoder.next - trace->words);
}

/* Fed byte by byte, the decoder compares nothing with what it has seen. */
static void test_code_that_comes_again(void)
{
	for (guint32 seed = 0; seed < SEEDS / 2; seed++) {
		struct trace *trace = trace_new(seed);
		struct decoded bytewise, got;

		encode_revisits(trace, 2 + seed * seed);
		bytewise = decode(trace, trace->size, 1);
		got = decode(trace, trace->size, HTMTAP_FEED_BYTES);
		g_assert_cmpuint(got.records->len, >, 10 * LENGTH);
		g_assert_cmpmem(got.records->data, got.records->len * sizeof(struct htmtap_record),
				bytewise.records->data,
				bytewise.records->len * sizeof(struct htmtap_record));
		g_assert_cmpuint(got.notices->len, ==, bytewise.notices->len);
		decoded_free(&got);
		decoded_free(&bytewise);
		trace_free(trace);
	}
}

static void test_cut_anywhere(void)
{
	struct trace *trace = trace_new(1);
	unsigned int before = 0;

	for (size_t size = 0; size < 4096; size += 4) {
		struct decoded got = decode(trace, size, 100);

		g_assert_cmpuint(got.notices->len, ==, 0);
		g_assert_cmpuint(got.records->len - before, <=, 1);
		before = got.records->len;
		for (unsigned int seq = 0; seq < before; seq++)
			check_record(record_at(&got, seq), &trace->insns[seq], seq + 1 < before);
		decoded_free(&got);
	}
	g_assert_cmpuint(before, >, 50);
	trace_free(trace);
}

static void test_garbage(void)
{
	for (guint32 seed = 0; seed < SEEDS; seed++) {
		struct trace *trace = trace_new(seed);
		size_t first = 500 + below(trace->rand, 500), count = 60 + below(trace->rand, 60);
		struct decoded got;

		for (size_t i = first; i < first + count; i++)
			trace->words[i] = random_bits(trace->rand, 64);
		got = decode(trace, trace->size, 1000);
		g_assert_cmpuint(got.notices->len, >, 0);
		for (unsigned int i = 1; i <= LENGTH / 2; i++)
			check_record(record_at(&got, got.records->len - i),
				     &trace->insns[LENGTH - i], true);
		decoded_free(&got);
		trace_free(trace);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/decode/round-trip", test_round_trip);
	g_test_add_func("/decode/a-call-fits-a-batch", test_a_call_fits_a_batch);
	g_test_add_func("/decode/code-that-comes-again", test_code_that_comes_again);
	g_test_add_func("/decode/cut-anywhere", test_cut_anywhere);
	g_test_add_func("/decode/garbage", test_garbage);
	return g_test_run();
}
