/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands, and the help that they share with parsing. Each returns its exit status. */
#ifndef CMD_CMD_H
#define CMD_CMD_H

#include <argp.h>

#include <htmtap/abi.h>

#include "base/cpu.h"
#include "base/message.h"
#include "cmd/console.h"
#include "cmd/outcome.h"

#define OPTION_OWN 0x1000
/* Groups of --help that several tables add to. Those from 10 up are the request's. */
#define REPORT_GROUP_CALLS 2
#define REPORT_GROUP_MEMORY 3

int cmd_tail(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_annotate(int argc, char **argv);
int cmd_why(int argc, char **argv);
int cmd_gdb(int argc, char **argv);
int cmd_gdbserver(int argc, char **argv);
int cmd_check(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_translate(int argc, char **argv);
int cmd_map(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_targets(int argc, char **argv);
int cmd_setup(int argc, char **argv);
int cmd_reset(int argc, char **argv);

/* argp_parse(), with -h. Exits on wrong usage. */
void cmd_parse(const struct argp *argp, void *own, int argc, char **argv);

/* Says what is wrong, points to --help, and exits with EXIT_USAGE. */
void usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2) G_GNUC_NORETURN;

/* Calls usage_error() if @option was @given before. */
void parse_once(const char *option, bool given);

/* Each of these calls usage_error(), naming @option, unless all of @text is what it should be. */
uint64_t parse_number(const char *option, const char *text, uint64_t min, uint64_t max);
uint64_t parse_address(const char *option, const char *text);  /* hex, with or without 0x */
uint64_t parse_size(const char *option, const char *text);     /* 4096, 64K, 1.5M, 8GiB */
uint64_t parse_duration(const char *option, const char *text); /* 10ms, 1.5s; in nanoseconds */
/* The index of @text in @words, some of which may be NULL. */
unsigned int parse_word(const char *option, const char *text, const char *const *words,
			unsigned int count);
#define THREADS_HELP "Work on N threads (default: one for each CPU)"
unsigned int parse_threads(const char *text);
struct htmtap_target parse_target(const char *text); /* n0.p2.c0, of type core */
/* For a command that takes one -t. @target is all zeros until then. */
void parse_only_target(struct htmtap_target *target, const char *text);
enum htmtap_trace_type parse_trace_type(const char *text);

#endif
