// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A trace is written round a buffer, so that the seam and the buffer's end fall on every word. What
 * the plan then reads must be the end of that trace, under the right task.
 */
#include <htmtap/trace_format.h>

#include "../../kmod/common/seam.h"
#include "lib/random_trace.h"

#define MARK_PAGE 0x3000
#define SMALL (16 << 10)
#define LARGE (4 << 20)
#define WORDS(bytes) ((size_t)(bytes) / 8)

static const struct htmtap_nonce nonce = { 0x1234567, 0x89abcde, 1000 };

struct trace {
	GRand *rand;
	struct encoder encoder;
	uint64_t *words;
	uint32_t *tids; /* the task at each word */
	size_t count;
	uint32_t tid;
	uint64_t now;
	GArray *marks; /* struct htmtap_context, from word `flags` to the one before `seq` */
	size_t stop;   /* the word behind the stop mark */
};

static struct trace *trace_new(size_t bytes, guint32 seed)
{
	struct trace *trace = g_new0(struct trace, 1);

	trace->rand = g_rand_new_with_seed(seed);
	trace->words = trace->encoder.next = g_malloc(bytes);
	trace->tids = g_new(uint32_t, WORDS(bytes));
	trace->marks = g_array_new(FALSE, FALSE, sizeof(struct htmtap_context));
	trace->now = nonce.since_ns;
	return trace;
}

static void trace_free(struct trace *trace)
{
	g_rand_free(trace->rand);
	g_array_unref(trace->marks);
	g_free(trace->words);
	g_free(trace->tids);
	g_free(trace);
}

static void trace_catch_up(struct trace *trace)
{
	while (trace->words + trace->count < trace->encoder.next)
		trace->tids[trace->count++] = trace->tid;
}

static void trace_word(struct trace *trace, uint64_t word)
{
	encode_word(&trace->encoder, word);
	trace_catch_up(trace);
}

static void trace_run(struct trace *trace, size_t bytes)
{
	struct encode_insn insn = random_insn(trace->rand, NULL);

	for (size_t end = trace->count + WORDS(bytes); trace->count < end;) {
		insn = random_insn(trace->rand, &insn);
		/* From 4 PiB on, a page word can look like a stamp. */
		for (unsigned int i = 0; i < insn.accesses; i++)
			insn.access[i].phys &= (1ULL << 52) - 1;
		encode_insn(&trace->encoder, &insn);
		trace_catch_up(trace);
	}
}

/* A loop within one line, which has no address records */
static void trace_spin(struct trace *trace, size_t bytes)
{
	const struct encode_insn nop = { 0x10000, 0x10000, ENCODE_USER, 0x60000000 };

	for (size_t end = trace->count + WORDS(bytes); trace->count < end; trace_catch_up(trace))
		encode_insn(&trace->encoder, &nop);
}

static void trace_mark(struct trace *trace, enum htmtap_context_cause cause, uint32_t tid)
{
	const uint32_t words[HTMTAP_CONTEXT_WORDS] = {
		nonce.module, nonce.window, trace->now += 10, 0, cause << 24, tid, tid
	};
	struct encode_insn load = { 0xc000000000001000, 0x1000, ENCODE_KERNEL, .accesses = 1 };
	struct htmtap_context mark = { .time_ns = trace->now, .cause = cause, .tid = tid };

	for (int i = 0; i < 3 * HTMTAP_CONTEXT_WORDS; i++, load.ip += 8) {
		uint64_t address = MARK_PAGE | (words[i / 3] >> 12 * (i % 3) & 0xfff);

		load.word = i ? HTMTAP_CONTEXT_NEXT_LOAD : HTMTAP_CONTEXT_FIRST_LOAD;
		load.access[0] = (struct encode_access){ address, address };
		encode_insn(&trace->encoder, &load);
		mark.flags = mark.flags ?: trace->encoder.next - trace->words - 4;
	}
	trace_catch_up(trace);
	trace->tid = tid;
	mark.seq = trace->count;
	g_array_append_val(trace->marks, mark);
	if (cause == HTMTAP_CONTEXT_STOP)
		trace->stop = trace->count;
}

static void trace_switch(struct trace *trace)
{
	trace_mark(trace, HTMTAP_CONTEXT_TICK, trace->tid);
	trace_mark(trace, HTMTAP_CONTEXT_SCHEDULE, trace->tid + 1);
}

static void trace_start(struct trace *trace, bool stamps)
{
	if (stamps)
		trace_word(trace, encode_stamp(ENCODE_START));
	trace_run(trace, 300);
	trace_mark(trace, HTMTAP_CONTEXT_START, 1);
}

static void trace_stop(struct trace *trace, bool stamps, size_t tail)
{
	trace_mark(trace, HTMTAP_CONTEXT_STOP, trace->tid);
	trace_run(trace, tail);
	if (stamps)
		trace_word(trace, encode_stamp(ENCODE_COMPLETE));
}

struct buffer {
	uint64_t *words;
	size_t size;
	bool size_known;
	struct htmtap_nonce nonce;
};

/* @lead words of padding come first, which turns the trace in the buffer. */
static struct buffer buffer_new(const struct trace *trace, size_t size, size_t lead)
{
	struct buffer buffer = { g_malloc0(size), size, true, nonce };

	for (size_t i = 0; i < trace->count; i++)
		buffer.words[(lead + i) % WORDS(size)] = trace->words[i];
	return buffer;
}

static bool is_zeros(const uint64_t *words, size_t count)
{
	while (count && !words[count - 1])
		count--;
	return !count;
}

/* Feeds the search as the module does, in pieces of any size. */
static struct htmtap_plan plan_of(const struct buffer *buffer, GRand *rand, uint64_t since_ns,
				  uint64_t last_bytes)
{
	g_autofree struct htmtap_seam *seam = g_new0(struct htmtap_seam, 1);

	htmtap_seam_init(seam, &buffer->nonce, buffer->size << (buffer->size_known ? 0 : 4),
			 since_ns, true);
	while (!seam->done) {
		size_t count = 1 + below(rand, 2048);
		const uint64_t *at = buffer->words + WORDS(seam->offset);
		size_t left = WORDS(buffer->size - seam->offset);

		if (is_zeros(at, MIN(left, 512)) && (left >= 512 || !left))
			htmtap_seam_end(seam, !left);
		else
			htmtap_seam_feed(seam, (const uint8_t *)at, 8 * MIN(count, left));
	}
	return htmtap_seam_plan(seam, last_bytes);
}

static const struct htmtap_context *first_mark_behind(const struct trace *trace, size_t index)
{
	const struct htmtap_context *mark = (const void *)trace->marks->data;

	while (mark->seq <= index)
		mark++;
	return mark;
}

/* What a buffer of @size bytes has left begins here, but for the rest of a mark. */
static size_t oldest_word(const struct trace *trace, size_t size)
{
	size_t oldest = trace->count - WORDS(size);
	const struct htmtap_context *mark = first_mark_behind(trace, oldest);

	return mark->flags < oldest && oldest + 4 <= mark->seq ? mark->seq : oldest;
}

/* The plan reads the trace up to word @end. Returns the word that it begins at. */
static size_t check_plan(const struct htmtap_plan *plan, const struct buffer *buffer,
			 const struct trace *trace, size_t end)
{
	size_t first = end - WORDS(plan->length);
	g_autofree uint64_t *read = g_malloc(plan->length);

	g_assert_cmpuint(plan->size, ==, buffer->size);
	g_assert_cmpuint(WORDS(plan->length), <=, end);
	for (size_t i = 0; i < WORDS(plan->length); i++)
		read[i] = buffer->words[(WORDS(plan->part.offset) + i) % WORDS(buffer->size)];
	g_assert_cmpmem(read, plan->length, trace->words + first, plan->length);
	/* Up to three words may be the rest of a record. */
	if (plan->has_task && plan->task.tid != trace->tids[first + 3])
		g_assert_cmpuint(plan->task.tid, ==, trace->tids[first]);
	if (plan->part.from_ns)
		g_assert_cmpuint(plan->part.from_ns, >=, first_mark_behind(trace, first)->time_ns);
	return first;
}

static struct trace *busy_trace(bool stamps, size_t tail)
{
	struct trace *trace = trace_new(8 * SMALL, tail);

	trace_start(trace, stamps);
	for (int i = 0; i < 6; i++) {
		trace_run(trace, 2000);
		trace_switch(trace);
	}
	trace_stop(trace, stamps, tail);
	return trace;
}

/* The buffer's end falls on every word, the stop mark's and the stamp's too. */
static void test_every_turn(gconstpointer stamps)
{
	struct trace *trace = busy_trace(stamps, 700);

	for (size_t lead = 0; lead < WORDS(SMALL); lead++) {
		struct buffer buffer = buffer_new(trace, SMALL, lead);
		struct htmtap_plan plan;

		buffer.size_known = lead % 2;
		plan = plan_of(&buffer, trace->rand, 0, 0);
		if (stamps)
			g_assert_cmpuint(check_plan(&plan, &buffer, trace, trace->stop), ==,
					 oldest_word(trace, SMALL));
		else
			g_assert_cmpuint(check_plan(&plan, &buffer, trace, trace->stop), <,
					 trace->stop - WORDS(SMALL / 2));
		g_assert_cmpuint(plan.part.flags, ==, HTMTAP_PART_OVERWRITTEN);
		g_assert_cmpuint(plan.part.from_ns, >, 0);
		g_free(buffer.words);
	}
	trace_free(trace);
}

/* The seam falls on every word of two marks and of the records around them. */
static void test_every_seam(gconstpointer stamps)
{
	struct trace *trace = busy_trace(stamps, 0);
	unsigned int without_task = 0, sizes = 0;

	for (size_t size = SMALL; size < SMALL + 6000; size += 8, sizes++) {
		struct buffer buffer = buffer_new(trace, size, below(trace->rand, WORDS(size)));
		struct htmtap_plan plan = plan_of(&buffer, trace->rand, 0, 0);
		size_t first = check_plan(&plan, &buffer, trace, trace->stop);

		if (stamps)
			g_assert_cmpuint(first, ==, oldest_word(trace, size));
		without_task += !plan.has_task;
		g_free(buffer.words);
	}
	/* Only where the first whole mark is a switch */
	g_assert_cmpuint(without_task, <, stamps ? sizes / 3 : 1);
	trace_free(trace);
}

/* The window is a little shorter or longer than the buffer. */
static void test_almost_fits(gconstpointer stamps)
{
	struct trace *trace = busy_trace(stamps, 700);
	size_t start = g_array_index(trace->marks, struct htmtap_context, 0).seq;

	for (size_t size = 8 * trace->count - 4000; size < 8 * trace->count + 5000; size += 8) {
		struct buffer buffer = buffer_new(trace, size, 0);
		struct htmtap_plan plan = plan_of(&buffer, trace->rand, 0, 0);
		size_t first = 0;

		if (plan.part.offset || plan.part.flags)
			first = check_plan(&plan, &buffer, trace, trace->stop);
		else
			g_assert_cmpuint(WORDS(size), >=, trace->count);
		if (WORDS(size) >= trace->count)
			g_assert_cmpuint(plan.part.flags, ==, 0);
		if (!plan.part.flags)
			g_assert_cmpuint(first, <=, start);
		g_free(buffer.words);
	}
	trace_free(trace);
}

/* The stop mark is the only one left, and without a stamp nothing shows where the tail ends. */
static void test_lone_mark(gconstpointer stamps)
{
	struct trace *trace = trace_new(8 * SMALL, 1);

	trace_start(trace, stamps);
	trace_spin(trace, 3 * SMALL);
	trace_stop(trace, stamps, SMALL / 3);
	for (size_t lead = 0; lead < WORDS(SMALL); lead += 7) {
		struct buffer buffer = buffer_new(trace, SMALL, lead);
		struct htmtap_plan plan = plan_of(&buffer, trace->rand, 0, 0);

		check_plan(&plan, &buffer, trace, trace->stop);
		g_assert_cmpuint(plan.length, >, SMALL / 2 - 1024);
		g_assert_true(plan.has_task);
		g_free(buffer.words);
	}
	trace_free(trace);
}

static void test_no_marks(gconstpointer stamps)
{
	struct trace *trace = busy_trace(stamps, 700);

	for (size_t lead = 0; lead < WORDS(SMALL); lead += 7) {
		struct buffer buffer = buffer_new(trace, SMALL, lead);
		struct htmtap_plan plan;

		buffer.nonce.module ^= lead % 2 ? nonce.module : 1;
		plan = plan_of(&buffer, trace->rand, 0, 0);
		if (stamps)
			check_plan(&plan, &buffer, trace, trace->count);
		g_assert_cmpuint(plan.part.flags, ==,
				 HTMTAP_PART_OVERWRITTEN | (stamps ? 0 : HTMTAP_PART_UNORDERED));
		g_assert_cmpuint(WORDS(plan.length), ==,
				 stamps ? trace->count - oldest_word(trace, SMALL) : WORDS(SMALL));
		g_assert_false(plan.has_task);
		g_free(buffer.words);
	}
	trace_free(trace);
}

static void test_drop_hides_the_task(void)
{
	struct trace *trace = trace_new(8 * SMALL, 1);

	trace_start(trace, true);
	trace_run(trace, 2 * SMALL);
	trace_word(trace, encode_stamp(ENCODE_TIME) | encode_field(1, 22, 22));
	trace->tid++;
	trace_run(trace, SMALL / 2);
	trace_stop(trace, true, 100);
	for (size_t lead = 0; lead < WORDS(SMALL); lead += 7) {
		struct buffer buffer = buffer_new(trace, SMALL, lead);

		g_assert_false(plan_of(&buffer, trace->rand, 0, 0).has_task);
		g_free(buffer.words);
	}
	trace_free(trace);
}

/* A part begins at an address record, between one and two margins before word @wanted. */
static void check_part(struct htmtap_plan plan, const struct buffer *buffer,
		       const struct trace *trace, size_t wanted)
{
	size_t first;

	if (!plan.part.flags)
		plan.length = 8 * trace->stop - plan.part.offset;
	first = check_plan(&plan, buffer, trace, trace->stop);
	g_assert_cmpuint(8 * (wanted - first), <, 2 * HTMTAP_SEAM_MARGIN);
	g_assert_cmpuint(8 * (wanted - first), >=, HTMTAP_SEAM_MARGIN);
	g_assert_true(htmtap_word_opens(be64toh(trace->words[first]), HTMTAP_WORD_LINE));
	g_assert_cmpuint(plan.part.left_out, >, 0);
	g_assert_true(plan.has_task);
}

static void test_parts(gconstpointer stamps)
{
	for (guint32 seed = 0; seed < 12; seed++) {
		size_t size = seed % 4 ? LARGE : 4 * LARGE, last = 1 + 70000 * seed;
		struct trace *trace = trace_new(4 * LARGE, seed);
		const struct htmtap_context *mark;
		struct buffer buffer;

		trace_start(trace, stamps);
		for (int i = 0; i < 40; i++) {
			trace_run(trace, 150000);
			trace_switch(trace);
		}
		trace_stop(trace, stamps, 1000);
		buffer = buffer_new(trace, size, seed % 4 ? below(trace->rand, WORDS(size)) : 0);
		mark = &g_array_index(trace->marks, struct htmtap_context,
				      trace->marks->len - 1 - seed);
		check_part(plan_of(&buffer, trace->rand, mark->time_ns - seed % 2, 0), &buffer,
			   trace, mark->seq - WORDS(HTMTAP_SEAM_PROBE_ROOM));
		check_part(plan_of(&buffer, trace->rand, 0, last), &buffer, trace,
			   trace->stop - WORDS(last));
		g_assert_cmpuint(plan_of(&buffer, trace->rand, 1, 0).part.left_out, ==, 0);
		g_free(buffer.words);
		trace_free(trace);
	}
}

static void test_part_of_a_loop_keeps_its_address(void)
{
	struct trace *trace = trace_new(4 * LARGE, 1);
	struct htmtap_plan plan;
	struct buffer buffer;
	size_t loop;

	trace_start(trace, true);
	trace_run(trace, LARGE);
	loop = trace->count;
	trace_spin(trace, LARGE / 2);
	trace_stop(trace, true, 1000);
	buffer = buffer_new(trace, LARGE, 0);
	plan = plan_of(&buffer, trace->rand, 0, 1000);
	g_assert_cmpuint(check_plan(&plan, &buffer, trace, trace->stop), <=, loop);
	g_assert_cmpuint(plan.length, <, LARGE / 2 + HTMTAP_SEAM_MARGIN);
	g_free(buffer.words);
	trace_free(trace);
}

static void add_both(const char *name, GTestDataFunc test)
{
	g_autofree char *with = g_strconcat("/seam/stamps/", name, NULL);
	g_autofree char *without = g_strconcat("/seam/no-stamps/", name, NULL);

	g_test_add_data_func(with, "", test);
	g_test_add_data_func(without, NULL, test);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_both("every-turn", test_every_turn);
	add_both("every-seam", test_every_seam);
	add_both("almost-fits", test_almost_fits);
	add_both("lone-mark", test_lone_mark);
	add_both("no-marks", test_no_marks);
	add_both("parts", test_parts);
	g_test_add_func("/seam/drop-hides-the-task", test_drop_hides_the_task);
	g_test_add_func("/seam/part-of-a-loop", test_part_of_a_loop_keeps_its_address);
	return g_test_run();
}
