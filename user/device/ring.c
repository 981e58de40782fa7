// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include <bpf/libbpf.h>

#include "base/message.h"
#include "htmtap.skel.h"

/* libbpf would drain for as long as data comes, and never return to look for Ctrl-C. */
#define DRAIN_SLICE_US 20000
/* BPF refuses an event only when the ring holds several times this, so the module does hear. */
#define ROOM_STEP (HTMTAP_RING_SIZE / 8)

struct ring {
	struct htmtap_bpf *programs;
	struct ring_buffer *buffer;
	ring_handler *handler;
	void *context;
	gint64 deadline;
	int device_fd;
	size_t handled; /* bytes since the module last heard of room */
};

static int ring_entry(void *context, void *data, size_t size)
{
	struct ring *ring = context;

	/* libbpf has given back the room of earlier entries by now. */
	if (ring->handled >= ROOM_STEP) {
		ioctl(ring->device_fd, HTMTAP_IOC_ROOM);
		ring->handled = 0;
	}
	ring->handled += size;
	ring->handler(ring->context, data);
	return g_get_monotonic_time() < ring->deadline ? 0 : -EAGAIN;
}

static G_GNUC_PRINTF(2, 0) int libbpf_says(enum libbpf_print_level level, const char *format,
					   va_list args)
{
	g_autofree char *text = level == LIBBPF_WARN ? g_strdup_vprintf(format, args) : NULL;

	/* The verifier's log has many lines, and a message has one. */
	for (char *rest = text; rest && *rest;)
		note("%s", strsep(&rest, "\n"));
	return 0;
}

static const char *ring_load(struct ring *ring, const struct htmtap_settings *settings)
{
	libbpf_set_print(libbpf_says);
	ring->programs = htmtap_bpf__open();
	if (!ring->programs)
		return "open";
	ring->programs->rodata->settings = *settings;
	if (htmtap_bpf__load(ring->programs))
		return "load";
	if (htmtap_bpf__attach(ring->programs))
		return "attach";
	ring->buffer =
		ring_buffer__new(bpf_map__fd(ring->programs->maps.ring), ring_entry, ring, NULL);
	return ring->buffer ? NULL : "map the ring of";
}

char *ring_open(struct ring **ring, int device_fd, const struct htmtap_settings *settings,
		ring_handler *handler, void *context)
{
	const char *failed;
	char *words;

	*ring = g_new0(struct ring, 1);
	(*ring)->device_fd = device_fd;
	(*ring)->handler = handler;
	(*ring)->context = context;
	failed = ring_load(*ring, settings);
	if (!failed)
		return NULL;
	words = g_strdup_printf(
		"cannot %s the BPF programs: %s; they need root, no confidentiality lockdown, the BPF JIT, and a kernel with CONFIG_BPF_EVENTS and the BPF features of Linux 6.1; see 'htmtap doctor'",
		failed, strerror(errno));
	ring_close(*ring);
	*ring = NULL;
	return words;
}

void ring_close(struct ring *ring)
{
	if (!ring)
		return;
	ring_buffer__free(ring->buffer);
	htmtap_bpf__destroy(ring->programs);
	g_free(ring);
}

bool ring_drain(struct ring *ring)
{
	ring->deadline = g_get_monotonic_time() + DRAIN_SLICE_US;
	return ring_buffer__consume(ring->buffer) >= 0;
}

int ring_fd(const struct ring *ring)
{
	return ring_buffer__epoll_fd(ring->buffer);
}

struct htmtap_watch *ring_watch(const struct ring *ring)
{
	return &ring->programs->bss->watch;
}
