/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of a record, for -F, --json, --sort and CSV alike. Every value is one 64-bit number. */
#ifndef STREAM_FIELD_H
#define STREAM_FIELD_H

#include "stream/sink.h"

enum field_kind {
	KIND_HEX,
	KIND_UNSIGNED,
	KIND_SIGNED,
	KIND_BOOL,
	KIND_STRING, /* the value is a pointer, and equal strings have equal pointers */
	KIND_TEXT,   /* the value is a mark's payload: see mark_text() */
};

/* What a field's value depends on */
enum field_origin {
	OF_SITE,
	OF_BATCH,
	OF_POSITION,
	/* The rest are the same for all records of a site that has no addresses. */
	OF_ADDRESS,
	OF_ACCESS, /* only an address's partition, and what is known of it */
	OF_DATA_NAMES,
	OF_VALUE, /* its block, and what is known of it */
	OF_MARK,
};

/* id, name, kind, origin, width as a column of text, sink.needs */
#define FIELDS(X)                                                                                  \
	X(TYPE, "type", KIND_STRING, OF_SITE, 6, 0)                                                \
	X(SOURCE, "source", KIND_STRING, OF_BATCH, 9, 0)                                           \
	X(WINDOW, "window", KIND_UNSIGNED, OF_BATCH, 3, 0)                                         \
	X(SEQ, "seq", KIND_UNSIGNED, OF_POSITION, 9, 0)                                            \
	X(CYCLES, "cycles", KIND_UNSIGNED, OF_POSITION, 10, 0)                                     \
	X(CPU, "cpu", KIND_UNSIGNED, OF_BATCH, 3, 0)                                               \
	X(PID, "pid", KIND_UNSIGNED, OF_BATCH, 7, 0)                                               \
	X(TID, "tid", KIND_UNSIGNED, OF_BATCH, 7, 0)                                               \
	X(COMM, "comm", KIND_STRING, OF_BATCH, 15, 0)                                              \
	X(MODE, "mode", KIND_STRING, OF_SITE, 10, 0)                                               \
	X(IP, "ip", KIND_HEX, OF_SITE, 18, 0)                                                      \
	X(IP_PHYS, "ip_phys", KIND_HEX, OF_SITE, 14, 0)                                            \
	X(IP_LOGICAL, "ip_logical", KIND_HEX, OF_SITE, 14, 0)                                      \
	X(IP_LP, "ip_lp", KIND_UNSIGNED, OF_SITE, 3, 0)                                            \
	X(SYM, "sym", KIND_STRING, OF_SITE, 28, NEED_SYM)                                          \
	X(SYMOFF, "symoff", KIND_HEX, OF_SITE, 6, NEED_SYM)                                        \
	X(DSO, "dso", KIND_STRING, OF_SITE, 24, NEED_SYM)                                          \
	X(SRCLINE, "srcline", KIND_STRING, OF_SITE, 24, NEED_SRCLINE)                              \
	X(INSN, "insn", KIND_HEX, OF_SITE, 10, 0)                                                  \
	X(ASM, "asm", KIND_STRING, OF_SITE, 28, NEED_ASM)                                          \
	X(OP, "op", KIND_STRING, OF_SITE, 6, 0)                                                    \
	X(SIZE, "size", KIND_UNSIGNED, OF_SITE, 3, 0)                                              \
	X(REG, "reg", KIND_UNSIGNED, OF_SITE, 2, 0)                                                \
	X(BASE, "base", KIND_UNSIGNED, OF_SITE, 2, 0)                                              \
	X(INDEX, "index", KIND_UNSIGNED, OF_SITE, 2, 0)                                            \
	X(OFFSET, "offset", KIND_SIGNED, OF_SITE, 6, 0)                                            \
	X(UPDATE, "update", KIND_BOOL, OF_SITE, 5, 0)                                              \
	X(ATOMIC, "atomic", KIND_BOOL, OF_SITE, 5, 0)                                              \
	X(BRANCH, "branch", KIND_STRING, OF_SITE, 7, 0)                                            \
	X(TARGET, "target", KIND_HEX, OF_SITE, 18, 0)                                              \
	X(TAKEN, "taken", KIND_BOOL, OF_SITE, 5, 0)                                                \
	X(LABEL, "label", KIND_STRING, OF_SITE, 16, 0)                                             \
	X(ADDR, "addr", KIND_HEX, OF_ADDRESS, 18, 0)                                               \
	X(ADDR_PHYS, "addr_phys", KIND_HEX, OF_ADDRESS, 14, 0)                                     \
	X(ADDR_LOGICAL, "addr_logical", KIND_HEX, OF_ADDRESS, 14, 0)                               \
	X(ADDR_LP, "addr_lp", KIND_UNSIGNED, OF_ACCESS, 3, 0)                                      \
	X(ADDR_SYM, "addr_sym", KIND_STRING, OF_DATA_NAMES, 20, NEED_ADDR_SYM)                     \
	X(ADDR_TYPE, "addr_type", KIND_STRING, OF_DATA_NAMES, 28, NEED_ADDR_TYPE)                  \
	X(ADDR_OWNER, "addr_owner", KIND_STRING, OF_DATA_NAMES, 20, NEED_OWNER)                    \
	X(ADDR_NODE, "addr_node", KIND_UNSIGNED, OF_DATA_NAMES, 2, NEED_OWNER)                     \
	X(ADDR2, "addr2", KIND_HEX, OF_ADDRESS, 18, 0)                                             \
	X(ADDR2_PHYS, "addr2_phys", KIND_HEX, OF_ADDRESS, 14, 0)                                   \
	X(ADDR2_LOGICAL, "addr2_logical", KIND_HEX, OF_ADDRESS, 14, 0)                             \
	X(ADDR2_LP, "addr2_lp", KIND_UNSIGNED, OF_ACCESS, 3, 0)                                    \
	X(UNSTABLE, "unstable", KIND_BOOL, OF_ACCESS, 5, 0)                                        \
	X(PAYLOAD, "payload", KIND_HEX, OF_MARK, 18, 0)                                            \
	X(TEXT, "text", KIND_TEXT, OF_MARK, 8, 0)                                                  \
	X(NAME, "name", KIND_STRING, OF_SITE, 28, NEED_SYM)                                        \
	X(INLINED, "inlined", KIND_STRING, OF_SITE, 20, NEED_SRCLINE)                              \
	X(SRCFILE, "srcfile", KIND_STRING, OF_SITE, 28, NEED_SRCLINE)                              \
	X(DSO_IP, "dso_ip", KIND_HEX, OF_SITE, 10, NEED_SYM)                                       \
	X(TARGET_SYM, "target_sym", KIND_STRING, OF_SITE, 28, NEED_SYM)                            \
	X(ADDR_SYMOFF, "addr_symoff", KIND_HEX, OF_ADDRESS, 6, NEED_ADDR_SYM)                      \
	X(WALK, "walk", KIND_STRING, OF_SITE, 4, 0)                                                \
	X(PAGE_SIZE, "page_size", KIND_UNSIGNED, OF_SITE, 10, 0)                                   \
	/* The rest are sort keys, and show in records only if asked for. */                       \
	X(LINE, "line", KIND_HEX, OF_ADDRESS, 14, 0)                                               \
	X(PAGE, "page", KIND_HEX, OF_ADDRESS, 14, 0)                                               \
	X(PHYS_LINE, "phys_line", KIND_HEX, OF_ADDRESS, 14, 0)                                     \
	X(PHYS_PAGE, "phys_page", KIND_HEX, OF_ADDRESS, 14, 0)                                     \
	X(AT, "at", KIND_STRING, OF_POSITION, 12, 0)                                               \
	X(TIME_NS, "time_ns", KIND_UNSIGNED, OF_POSITION, 15, NEED_TIME)                           \
	X(OWN_LINE, "own_line", KIND_STRING, OF_POSITION, 24,                                      \
	  NEED_SYM | NEED_SRCLINE | NEED_OWN_LINE | NEED_FRAMES)                                   \
	X(CALLER, "caller", KIND_STRING, OF_POSITION, 28, NEED_SYM | NEED_FRAMES)                  \
	X(DEPTH, "depth", KIND_UNSIGNED, OF_POSITION, 3, NEED_FRAMES)                              \
	X(STACK, "stack", KIND_STRING, OF_POSITION, 48, NEED_SYM | NEED_FRAMES | NEED_NODES)       \
	X(VALUE, "value", KIND_HEX, OF_ADDRESS, 18, NEED_VALUES)                                   \
	X(ASSUMED, "assumed", KIND_BOOL, OF_VALUE, 4, NEED_VALUES)                                 \
	X(ALLOC_SITE, "alloc_site", KIND_STRING, OF_VALUE, 32, NEED_HEAP)                          \
	X(ALLOC_OFFSET, "alloc_offset", KIND_UNSIGNED, OF_ADDRESS, 5, NEED_HEAP)                   \
	/* No user asks for this or sees it. It keeps functions of one name apart in tables. */    \
	X(FUNCTION, "function", KIND_HEX, OF_SITE, 0, NEED_SYM)

#define FIELD_ENUMERATE(id, ...) FIELD_##id,
enum field {
	FIELDS(FIELD_ENUMERATE) FIELD_COUNT
};

#define CACHE_LINE 128
#define REPORT_PAGE 65536

struct field_info {
	const char *name;
	enum field_kind kind;
	enum field_origin origin;
	unsigned int width;
	unsigned int needs;
};

extern const struct field_info field_info[FIELD_COUNT];
extern const char *const type_names[HTMTAP_SAMPLE + 1];
extern const char *const mode_names[HTMTAP_MODES];
extern const char *const op_names[HTMTAP_OPS];

/* Fields in the order asked for, each at most once */
struct field_list {
	enum field fields[FIELD_COUNT];
	unsigned int count;
};

/* Every key of a record. */
struct field_list field_list_all(void);
/* "a,b" replaces @list, and "+a,-b" changes it. */
int field_list_parse(struct field_list *list, const char *text);
void field_list_add(struct field_list *list, enum field field);
bool field_list_has(const struct field_list *list, enum field field);
unsigned int field_list_needs(const struct field_list *list);

/*
 * False where the value is unknown. The strings of asm, at and stack are not interned, and the
 * last two last until this thread's next call.
 */
bool field_get(enum field field, const struct batch *batch, const struct record *rec,
	       uint64_t *value);
/* The same, but every string is interned. An unknown caller or stack is a known NULL. */
bool field_get_interned(enum field field, const struct batch *batch, const struct record *rec,
			uint64_t *value);
/* The same for @count records, and faster. Unknown values are 0. */
void field_column(enum field field, const struct batch *batch, const struct record_ref *list,
		  unsigned int count, enum walk walk, uint64_t *values);

static inline bool field_is_of_addr2(enum field field)
{
	return field >= FIELD_ADDR2 && field <= FIELD_ADDR2_LP;
}

static inline const char *field_string(uint64_t value)
{
	return (const char *)(uintptr_t)value;
}

/* False unless @payload is printable ASCII, least significant byte first, and then zeros. */
bool mark_text(uint64_t payload, char text[9]);

#endif
