// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs commands in the guest for the host, which speaks through the virtio port on standard input.
 * process.py is the other end.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT STDIN_FILENO
#define PORT_PATIENCE_MS 2000
#define CHUNK (256 * 1024)

enum frame_kind {
	FRAME_INPUT,  /* more of the next job's standard input */
	FRAME_RUN,    /* arguments, each ended by a NUL */
	FRAME_SIGNAL, /* a process group and a signal */
	FRAME_STARTED,
	FRAME_STDOUT,
	FRAME_STDERR,
	FRAME_EXIT,
};

struct frame {
	uint32_t job, kind, size;
};

struct job {
	uint32_t id;
	pid_t pid;
	struct pollfd watch[3]; /* standard output, standard error, the process */
	char chunk[CHUNK];
};

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void *must_alloc(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		err(1, "malloc");
	return memory;
}

/* The agent wakes at any time, and would show in a trace of CPU 1. */
static void use_cpu_0(void)
{
	cpu_set_t cpus = {};

	CPU_SET(0, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

static void use_all_cpus(void)
{
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	must(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

static void write_all(int fd, const char *data, size_t size)
{
	for (size_t done = 0; done < size;)
		done += must(write(fd, data + done, size - done), "write");
}

/* Asking makes the driver look at its queues, so an interrupt that QEMU loses is only a delay. */
static void port_wait(short events)
{
	while (!must(poll(&(struct pollfd){ PORT, events, 0 }, 1, PORT_PATIENCE_MS), "poll"))
		continue;
}

static void port_write(const char *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		port_wait(POLLOUT);
		done += must(write(PORT, data + done, size - done), "write");
	}
}

static void port_read(char *data, size_t size)
{
	for (size_t done = 0, got; done < size; done += got) {
		port_wait(POLLIN);
		got = must(read(PORT, data + done, size - done), "read");
		/* The port reads as empty until the driver has heard that the host is there. */
		if (!got)
			usleep(10000);
	}
}

static void port_send(uint32_t job, uint32_t kind, const void *data, uint32_t size)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct frame frame = { job, kind, size };

	pthread_mutex_lock(&lock);
	port_write((const char *)&frame, sizeof(frame));
	port_write(data, size);
	pthread_mutex_unlock(&lock);
}

static long job_forward(struct job *job, int stream)
{
	struct pollfd *watch = &job->watch[stream];
	long got = must(read(watch->fd, job->chunk, CHUNK), "read");

	if (got) {
		port_send(job->id, FRAME_STDOUT + stream, job->chunk, got);
	} else {
		close(watch->fd);
		watch->fd = -1;
	}
	return got;
}

/* A child that the job left behind may hold the pipes open, so this waits for no end of file. */
static void job_finish(struct job *job)
{
	int status;

	for (int stream = 0; stream < 2; stream++) {
		int left = 0;

		if (job->watch[stream].fd >= 0)
			must(ioctl(job->watch[stream].fd, FIONREAD, &left), "FIONREAD");
		while (left > 0)
			left -= job_forward(job, stream);
	}
	must(waitpid(job->pid, &status, 0), "waitpid");
	status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	port_send(job->id, FRAME_EXIT, &status, sizeof(status));
	close(job->watch[2].fd);
	job->watch[2].fd = -1;
}

static void *job_watch(void *argument)
{
	struct job *job = argument;

	while (job->watch[0].fd >= 0 || job->watch[1].fd >= 0 || job->watch[2].fd >= 0) {
		must(poll(job->watch, 3, -1), "poll");
		for (int stream = 0; stream < 2; stream++)
			if (job->watch[stream].revents)
				job_forward(job, stream);
		if (job->watch[2].revents)
			job_finish(job);
	}
	free(job);
	return NULL;
}

static void job_exec(char *words, size_t size, const int stdio[3])
{
	char **argv = must_alloc((size + 1) * sizeof(*argv));
	size_t count = 0;

	for (char *word = words; word < words + size; word += strlen(word) + 1)
		argv[count++] = word;
	argv[count] = NULL;
	setsid();
	use_all_cpus();
	for (int fd = 0; fd < 3; fd++)
		must(dup2(stdio[fd], fd), "dup2");
	execvp(argv[0], argv);
	err(errno == ENOENT ? 127 : 126, "%s", argv[0]);
}

static void job_start(uint32_t id, char *words, size_t size, int input)
{
	struct job *job = must_alloc(sizeof(*job));
	int stdio[3] = { input }, ends[2];
	pthread_t thread;

	must(lseek(input, 0, SEEK_SET), "lseek");
	for (int stream = 0; stream < 2; stream++) {
		must(pipe2(ends, O_CLOEXEC), "pipe");
		job->watch[stream] = (struct pollfd){ ends[0], POLLIN, 0 };
		stdio[1 + stream] = ends[1];
	}
	job->id = id;
	job->pid = must(fork(), "fork");
	if (!job->pid)
		job_exec(words, size, stdio);
	for (int fd = 0; fd < 3; fd++)
		close(stdio[fd]);
	job->watch[2] = (struct pollfd){ must(pidfd_open(job->pid, 0), "pidfd_open"), POLLIN, 0 };
	port_send(id, FRAME_STARTED, &job->pid, sizeof(job->pid));
	if (pthread_create(&thread, NULL, job_watch, job) || pthread_detach(thread))
		errx(1, "cannot start a thread");
}

/* The group exists only once the child has run setsid(). */
static void job_signal(const int32_t request[2])
{
	if (kill(-request[0], request[1]))
		kill(request[0], request[1]);
}

int main(void)
{
	int input = -1;

	use_cpu_0();
	for (;;) {
		struct frame frame;
		void *data;

		if (input < 0)
			input = must(memfd_create("input", MFD_CLOEXEC), "memfd_create");
		port_read((char *)&frame, sizeof(frame));
		data = must_alloc(frame.size);
		port_read(data, frame.size);
		if (frame.kind == FRAME_INPUT) {
			write_all(input, data, frame.size);
		} else if (frame.kind == FRAME_SIGNAL) {
			job_signal(data);
		} else {
			job_start(frame.job, data, frame.size, input);
			input = -1;
		}
		free(data);
	}
}
