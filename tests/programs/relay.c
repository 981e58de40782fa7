// SPDX-License-Identifier: GPL-2.0-or-later
/* The crash of make demo. Its core dump shows a pointer made of text, and not how it got there. */
#include <stdlib.h>

#define KEPT __attribute__((noipa))
#define CLIENTS 4
#define MESSAGES 100000
#define UNLUCKY 90021

struct client {
	long id;
	long joined;
	long *sent;
	char name[24];
};

struct job {
	long message;
	long *sent;
};

static struct client *clients[CLIENTS];
static long sent[CLIENTS];
static struct job queued;
static const char *volatile notice = "a client has timed out, and is dropped";
static char *volatile logged;

KEPT static void connect_client(int slot)
{
	free(clients[slot]);
	clients[slot] = malloc(sizeof(struct client));
	clients[slot]->sent = &sent[slot];
}

KEPT static void log_line(const char *text)
{
	char *line = malloc(48); /* as large as a client */

	for (int i = 0; i < 32; i++)
		line[i] = text[i];
	logged = line;
}

/* The fault: clients[slot] still points to the block. */
KEPT static void time_out(int slot)
{
	free(clients[slot]);
	log_line(notice);
}

KEPT static void enqueue(long message)
{
	queued.message = message;
	queued.sent = clients[message % CLIENTS]->sent;
}

KEPT static void deliver(void)
{
	*queued.sent += 1;
}

int main(void)
{
	for (long message = 0; message < MESSAGES; message++) {
		if (message % 100 < CLIENTS)
			connect_client((int)(message % CLIENTS));
		if (message == UNLUCKY)
			time_out(3);
		enqueue(message);
		deliver();
	}
	return 0;
}
