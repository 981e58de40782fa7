// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever the records and names, a recording gives back all that is known of them. */
#include <glib/gstdio.h>

#include "formats/recording/recording.h"
#include "lib/collect.h"
#include "stream/builder.h"

#define RECORDS 2000
#define ROUNDS 60
#define STORED_FLAGS                                                                               \
	(HTMTAP_HAS_INSN | HTMTAP_HAS_CYCLES | HTMTAP_HAS_TARGET | HTMTAP_HAS_TAKEN |              \
	 HTMTAP_DIVERTED)

/* Mostly @usual, so that guesses hold as well as fail. */
static uint64_t mostly(uint64_t usual, uint64_t other)
{
	return g_test_rand_int_range(0, 8) ? usual : other;
}

static uint64_t any(void)
{
	return ((uint64_t)g_test_rand_int() << 32 | (uint32_t)g_test_rand_int()) >>
	       g_test_rand_int_range(0, 64);
}

static void vary_address(struct htmtap_address *at, uint64_t step)
{
	at->known = mostly(at->known, any() & HTMTAP_TRACED);
	at->ea = mostly(at->ea + step, -any());
	at->phys = mostly(at->phys + step, any());
}

static void vary_record(struct htmtap_record *rec)
{
	rec->type = mostly(HTMTAP_INSN, any() % (HTMTAP_SAMPLE + 1));
	rec->mode = mostly(rec->mode, any() % HTMTAP_MODES);
	rec->flags = mostly(rec->flags, any() & STORED_FLAGS) ^ mostly(0, HTMTAP_TAKEN);
	rec->seq = mostly(rec->seq + 1, any());
	rec->cycles = mostly(rec->cycles, any());
	rec->insn = mostly(rec->insn, any());
	rec->target = mostly(rec->target, any());
	rec->facts = (struct htmtap_facts){
		(int64_t)-any(), any(), any() % HTMTAP_OPS, any() % HTMTAP_BRANCHES, any(),
		any(),		 any(), any() & 0x7f
	};
	rec->ip.known = mostly(HTMTAP_TRACED, any() & HTMTAP_TRACED);
	rec->ip.ea = mostly((rec->ip.ea + 4) % 64, any());
	rec->ip.phys = rec->ip.ea + mostly(0x5000, 0x9000);
	vary_address(&rec->addr, 8);
	vary_address(&rec->addr2, 0);
}

static void vary_names(struct code_names *code, uint64_t ip, struct data_names *data)
{
	static const char *const words[] = { NULL, "", "main", "\xff\n", "slab:dentry" };
	const char **names[] = { &code->sym,	 &code->dso,	 &code->srcline,
				 &code->label,	 &data->sym,	 &data->type,
				 &code->srcfile, &code->inlined, &code->target_sym };

	for (unsigned int i = 0; i < G_N_ELEMENTS(names); i++)
		if (mostly(false, true))
			*names[i] = intern(words[any() % G_N_ELEMENTS(words)]);
	code->sym_start = code->sym ? mostly(code->sym_start, any()) : 0;
	names_set_dso_ip(code, ip, mostly(names_dso_ip_plus_one(code, ip), any() % 2 * any()));
	data->sym_start = mostly(data->sym_start, any());
}

static void assert_address(const struct htmtap_address *got, const struct htmtap_address *put)
{
	g_assert_cmpuint(got->known, ==, put->known);
	if (put->known & HTMTAP_HAS_EA)
		g_assert_cmphex(got->ea, ==, put->ea);
	if (put->known & HTMTAP_HAS_PHYS)
		g_assert_cmphex(got->phys, ==, put->phys);
}

static void assert_record(const struct htmtap_record *got, const struct htmtap_record *put)
{
	g_assert_true(got->type == put->type && got->mode == put->mode);
	g_assert_true(got->flags ==
			      (put->flags & ~(put->type == HTMTAP_MARK ? HTMTAP_HAS_INSN : 0)) &&
		      got->seq == put->seq);
	g_assert_true(!(put->flags & HTMTAP_HAS_CYCLES) || got->cycles == put->cycles);
	g_assert_true(!(put->flags & HTMTAP_HAS_TARGET) || got->target == put->target);
	if (put->flags & HTMTAP_HAS_INSN || put->type == HTMTAP_MARK)
		g_assert_cmphex(got->insn, ==, put->insn);
	if (put->type != HTMTAP_INSN)
		g_assert_cmpmem(&got->facts, sizeof(got->facts), &put->facts, sizeof(put->facts));
	assert_address(&got->ip, &put->ip);
	if (put->type == HTMTAP_MARK)
		return;
	assert_address(&got->addr, &put->addr);
	assert_address(&got->addr2, &put->addr2);
}

static void assert_names(const struct collected *got, const struct collected *put)
{
	g_assert_true(got->code.sym == put->code.sym && got->code.dso == put->code.dso);
	g_assert_true(got->code.srcline == put->code.srcline && got->code.label == put->code.label);
	g_assert_cmphex(got->code.sym_start, ==, put->code.sym_start);
	g_assert_true(got->code.srcfile == put->code.srcfile &&
		      got->code.inlined == put->code.inlined &&
		      got->code.target_sym == put->code.target_sym);
	g_assert_cmpuint(got->code.has_dso_ip, ==, put->code.has_dso_ip);
	g_assert_cmphex(got->code.dso_bias, ==, put->code.dso_bias);
	if (put->rec.addr.known && put->rec.type != HTMTAP_MARK)
		g_assert_true(got->data.sym == put->data.sym && got->data.type == put->data.type &&
			      got->data.sym_start == put->data.sym_start);
}

static void write_records(struct stream *stream, struct collected *put)
{
	static struct collected now;
	struct builder builder;

	builder_init(&builder, stream->worker, true);
	builder.data = stream->worker->data;
	for (unsigned int i = 0; i < RECORDS; i++) {
		vary_record(&now.rec);
		vary_names(&now.code, site_of_record(&now.rec).ip.ea, &now.data);
		put[i] = now;
		builder_add_record(&builder, &now.rec, &now.code);
		if (now.rec.addr.known)
			builder.data[builder.folder.visits.end_address -
				     site_of_record(&now.rec).parts] = now.data;
	}
	g_assert_cmpint(builder_flush(&builder), ==, 0);
}

static void record(const char *path, struct collected *put)
{
	struct recording_options recording = { path, .chunk_records = 1 + any() % RECORDS };
	struct sink *sink = recording_sink_new(&recording);
	struct pipeline_options options = plain_options();
	struct stream *stream = pipeline_new(&options, sink);
	struct event event = { EVENT_BEGIN, intern("cpu0") };

	stream_event(stream, &event);
	write_records(stream, put);
	event.kind = EVENT_END;
	stream_event(stream, &event);
	g_assert_cmpint(pipeline_finish(stream), ==, 0);
	pipeline_free(stream);
	recording_sink_free(sink);
}

static void test_round_trip(void)
{
	g_autofree char *path = NULL;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		struct pipeline_options options = plain_options();
		static struct collected put[RECORDS];
		struct stream *stream;
		struct collector got;

		record(path, put);
		collector_init(&got);
		stream = pipeline_new(&options, &got.sink);
		g_assert_cmpint(input_run(path, NULL, NULL, stream), ==, 0);
		g_assert_cmpint(pipeline_finish(stream), ==, 0);
		g_assert_cmpuint(got.all->len, ==, RECORDS);
		for (unsigned int i = 0; i < RECORDS; i++) {
			assert_record(&collected(&got, i)->rec, &put[i].rec);
			assert_names(collected(&got, i), &put[i]);
		}
		pipeline_free(stream);
		g_array_unref(got.all);
	}
	g_remove(path);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/columns/round-trip", test_round_trip);
	return g_test_run();
}
