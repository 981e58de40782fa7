// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/server.h"

#include <errno.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/message.h"
#include "gdb/session.h"
#include "stream/source.h"

/* gdb gives up after two seconds without a byte, and skips any that is outside a packet. */
#define KEEP_ALIVE_US G_USEC_PER_SEC

static struct gdb_server *server_of(struct sink *sink)
{
	return container_of(sink, struct gdb_server, sink);
}

static void *server_keep_alive(void *data)
{
	struct gdb_server *server = data;

	while (!g_async_queue_timeout_pop(server->loaded, KEEP_ALIVE_US))
		if (write(server->out->fd, "\n", 1) < 0 && errno != EINTR)
			interrupt();
	return NULL;
}

static void server_stop_keeper(struct gdb_server *server)
{
	if (!server->keeper)
		return;
	g_async_queue_push(server->loaded, server);
	g_thread_join(g_steal_pointer(&server->keeper));
}

static int server_event(struct sink *sink, const struct event *event)
{
	trace_index_take_event(&server_of(sink)->index, event);
	return 0;
}

static int server_finish(struct sink *sink, const struct summary *summary)
{
	struct gdb_server *server = server_of(sink);

	return trace_index_load(&server->index, summary->form)
		       ?: target_open(&server->target, &server->index, &server->options);
}

static void server_greet(const struct target *target)
{
	g_autofree char *crash = target->now == target->crashed ? target_crash_words(target) : NULL;
	char position[POSITION_SIZE];

	if (crash)
		inform("%s", crash);
	else
		inform("at %s%s", target_position_text(target, target->now, position),
		       target->now == target->end ? ", the end" : "");
	inform("values that the trace does not prove are unavailable; 'monitor assume on' shows more, and 'monitor help' the rest");
}

static int server_converse(struct gdb_server *server, struct session *session)
{
	char bytes[PACKET_SIZE];

	while (!session->has_ended && !interrupted()) {
		ssize_t size = read(server->input, bytes, sizeof(bytes));

		if (size < 0 && errno == EINTR)
			continue;
		if (size < 0 && errno != ECONNRESET)
			return fail("cannot read from gdb: %s", g_strerror(errno));
		if (size <= 0)
			break;
		session_feed(session, bytes, size);
		if (server->index.history.ledger.status < 0)
			return -1;
		if (out_flush(server->out))
			return MIN(server->out->status, 0);
	}
	return 0;
}

static int server_conclude(struct sink *sink, const struct stream *stream,
			   const char *const *warnings)
{
	g_autofree struct session *session = g_new(struct session, 1);
	struct gdb_server *server = server_of(sink);
	int status;

	server_greet(&server->target);
	server_stop_keeper(server);
	session_init(session, &server->target, stream->symbols, server->out);
	status = server_converse(server, session);
	session_release(session);
	return status;
}

struct gdb_server *gdb_server_new(const struct target_options *options, int input, struct out *out)
{
	struct gdb_server *server = g_new0(struct gdb_server, 1);

	server->sink = (struct sink){ .reports = true,
				      .for_people = true,
				      .event = server_event,
				      .finish = server_finish,
				      .conclude = server_conclude };
	server->options = *options;
	server->input = input;
	server->out = out;
	trace_index_init(&server->index, &options->symbols);
	sink_add(&server->sink, &server->index.consumer);
	server->loaded = g_async_queue_new();
	server->keeper = g_thread_new("keep-alive", server_keep_alive, server);
	return server;
}

void gdb_server_free(struct gdb_server *server)
{
	server_stop_keeper(server);
	g_async_queue_unref(server->loaded);
	target_release(&server->target);
	trace_index_release(&server->index);
	g_free(server);
}
