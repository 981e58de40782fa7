// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include <bpf/libbpf.h>

#include "base/message.h"
#include "htmtap.skel.h"

#define LEAST_RING_SIZE (2U << 20)
/* About what a worker makes of one piece */
#define WORKER_RING_SIZE (1U << 19)
/* BPF refuses an event only when the ring holds several steps, so the module does hear. */
#define ROOM_STEPS 4

struct ring {
	struct htmtap_bpf *programs;
	struct ring_buffer *buffer;
	ring_handler *handler;
	void *context;
	int device_fd;
	size_t handled; /* bytes since the module last heard of room */
};

static int ring_entry(void *context, void *data, size_t size)
{
	const struct htmtap_entry *entry = data;
	struct ring *ring = context;

	/* libbpf has given back the room of earlier entries by now. */
	if (ring->handled >= ring->programs->rodata->settings.ring_size / ROOM_STEPS) {
		ioctl(ring->device_fd, HTMTAP_IOC_ROOM);
		ring->handled = 0;
	}
	ring->handled += size;
	ring->handler(ring->context, entry);
	return entry->event.kind == HTMTAP_EVENT_PIECE ? -EAGAIN : 0;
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
	uint32_t workers = MAX(settings->workers, 1);
	uint32_t size = MAX(1U << g_bit_storage(workers * WORKER_RING_SIZE - 1), LEAST_RING_SIZE);

	libbpf_set_print(libbpf_says);
	ring->programs = htmtap_bpf__open();
	if (!ring->programs)
		return "open";
	ring->programs->rodata->settings = *settings;
	ring->programs->rodata->settings.ring_size = size;
	if (bpf_map__set_max_entries(ring->programs->maps.ring, size) ||
	    bpf_map__set_max_entries(ring->programs->maps.workers, workers) ||
	    htmtap_bpf__load(ring->programs))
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
