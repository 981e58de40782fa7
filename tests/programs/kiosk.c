// SPDX-License-Identifier: GPL-2.0-or-later
/* The wait of docs/recipes.md: each sale stands still until another thread has printed it. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define SALES 5
#define PRINTING_US 20000

static sem_t wanted, printed;
static volatile int sold, receipts;

KEPT static void print_receipt(void)
{
	usleep(PRINTING_US);
	sem_post(&printed);
	receipts++;
}

static void *run_printer(void *unused)
{
	while (receipts < SALES) {
		sem_wait(&wanted);
		print_receipt();
	}
	return NULL;
}

KEPT static void sell(void)
{
	sem_post(&wanted);
	sem_wait(&printed);
	sold++;
}

int main(void)
{
	pthread_t printer;

	sem_init(&wanted, 0, 0);
	sem_init(&printed, 0, 0);
	if (pthread_create(&printer, NULL, run_printer, NULL))
		return 1;
	pthread_setname_np(printer, "printer");
	while (sold < SALES)
		sell();
	return pthread_join(printer, NULL);
}
