// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "render/grid_slices.h"
#include "symbols/demangle.h"

#define BOLD "\033[1m"
#define PLAIN "\033[m"
#define GUTTER 2
/* Longer names push the rest of their own line to the right, and leave the other lines alone. */
#define MAX_ALIGNED 100
#define MIN_CLIPPED 12
#define MAX_NAME 80

struct layout {
	struct out *out;
	unsigned int columns;
	bool bold;

	/* Of the grid being laid out */
	unsigned int count;
	struct heading headings[MAX_CELLS];
	GMutex lock; /* over the next, while the rows are measured */
	unsigned int widths[MAX_CELLS];
};

struct screen_size screen_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row)
		return (struct screen_size){ 0, 24 };
	return (struct screen_size){ size.ws_col, size.ws_row };
}

static unsigned int character_width(const char *at)
{
	gunichar character;

	if (g_ascii_isprint(*at))
		return 1;
	character = g_utf8_get_char(at);
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

struct text {
	const char *bytes;
	size_t size;
	size_t width;
};

/* As far as it is printable ASCII */
static struct text text_plain(const char *bytes)
{
	size_t size = 0;

	while (g_ascii_isprint(bytes[size]))
		size++;
	return (struct text){ bytes, size, size };
}

static struct text text_of(const char *printable)
{
	struct text text = text_plain(printable);
	const char *at = printable + text.size;

	for (; *at; at = g_utf8_next_char(at))
		text.width += character_width(at);
	text.size = at - printable;
	return text;
}

static void out_text_clipped(struct out *out, struct text text, unsigned int columns)
{
	const char *end = text.bytes;

	if (!columns || text.width <= columns) {
		out_bytes(out, text.bytes, text.size);
		return;
	}
	for (size_t width = 0; (width += character_width(end)) < columns;)
		end = g_utf8_next_char(end);
	out_bytes(out, text.bytes, end - text.bytes);
	out_literal(out, ">");
}

void out_clipped(struct out *out, const char *line, unsigned int columns)
{
	out_text_clipped(out, text_of(line), columns);
}

static void layout_line(const struct layout *layout, const char *line, bool bold)
{
	bold &= layout->bold;
	if (bold)
		out_literal(layout->out, BOLD);
	out_clipped(layout->out, line, layout->columns);
	if (bold)
		out_literal(layout->out, PLAIN);
	out_literal(layout->out, "\n");
}

static bool heading_is_left(const struct heading *heading)
{
	return heading->kind == CELL_TEXT || heading->kind == CELL_BOOL;
}

/* A tree's indentation stays, and counts against @width as far as that leaves a name. */
static struct text name_fit(struct text text, unsigned int width, struct out *buffer)
{
	int indent = (int)strspn(text.bytes, " ");
	g_autofree char *name = NULL;

	width = MIN(MAX((int)width - indent, MIN_CLIPPED), MAX_NAME);
	if (text.size - indent <= width)
		return text;
	name = name_shorten(text.bytes + indent, width);
	out_discard(buffer);
	out_printf(buffer, "%*s%s", indent, "", name);
	return text_of(out_text(buffer));
}

/* Most texts need no escapes, and so no copy. */
static struct text cell_shown(const struct cell *cell, struct out *buffer)
{
	if (cell->kind <= CELL_FIGURE && cell_is_known(cell)) {
		struct text text = text_plain(cell_demangled(cell));

		if (!text.bytes[text.size])
			return text;
	}
	return text_of(cell_to_string(cell, buffer) ?: "-");
}

/* Without @row, the heading's own. Only a function's name heeds @width. */
static struct text heading_text(const struct heading *heading, const struct cells *row,
				unsigned int width, struct out *buffer)
{
	struct text text;

	if (!row)
		return text_of(heading->name);
	text = cell_shown(&row->at[heading->cell], buffer);
	return heading->flags & CELL_FUNCTION ? name_fit(text, width, buffer) : text;
}

/* NULL unless the cell is a number that is known */
static const struct cell *layout_number(const struct layout *layout, const struct cells *row,
					unsigned int column)
{
	const struct cell *cell = row ? &row->at[layout->headings[column].cell] : NULL;

	return cell && cell->kind >= CELL_ADDRESS && cell_is_known(cell) ? cell : NULL;
}

static bool cell_grows_with_number(const struct cell *cell)
{
	return cell->kind == CELL_ADDRESS || cell->kind == CELL_NUMBER || cell->kind == CELL_COUNT;
}

struct column_size {
	size_t width;
	uint64_t measured; /* no number below this needs more */
};

static void layout_measure(const struct layout *layout, const struct cells *row,
			   unsigned int column, struct column_size *size, struct out *buffer)
{
	const struct cell *cell = layout_number(layout, row, column);
	char digits[OUT_ROOM];
	size_t width;

	if (cell && cell_grows_with_number(cell)) {
		if (cell->number < size->measured)
			return;
		size->measured = cell->number + 1;
	}
	width = cell ? (size_t)(put_cell(digits, cell) - digits)
		     : heading_text(&layout->headings[column], row, INT_MAX, buffer).width;
	size->width = MAX(size->width, width);
}

static void slice_measure(const struct slice *slice, void *context)
{
	auto_out struct out *buffer = out_new_memory();
	struct layout *layout = context;
	struct column_size sizes[MAX_CELLS] = {};
	struct cells row;

	for (size_t index = slice->first; index < slice->end; index++) {
		grid_row(slice->grid, index, &row);
		for (unsigned int i = 0; i < layout->count; i++)
			layout_measure(layout, &row, i, &sizes[i], buffer);
		cells_release(&row);
	}
	g_mutex_lock(&layout->lock);
	for (unsigned int i = 0; i < layout->count; i++)
		layout->widths[i] = MIN(MAX(layout->widths[i], sizes[i].width), MAX_ALIGNED);
	g_mutex_unlock(&layout->lock);
}

/* Takes from the widest names until the grid fits the screen. Numbers are never clipped. */
static void layout_fit(struct layout *layout)
{
	for (;;) {
		unsigned int total = 0, *widest = NULL;

		for (unsigned int i = 0; i < layout->count; i++) {
			total += layout->widths[i] + GUTTER;
			if (heading_is_left(&layout->headings[i]) &&
			    layout->widths[i] > (widest ? *widest : MIN_CLIPPED))
				widest = &layout->widths[i];
		}
		if (total <= layout->columns + GUTTER || !widest)
			return;
		--*widest;
	}
}

static void out_blanks(struct out *out, size_t count)
{
	out_commit(out, (char *)memset(out_room(out), ' ', count) + count);
}

/* Returns how many blanks the next cell owes. This one owes @blanks. */
static size_t layout_cell(const struct layout *layout, struct out *line, const struct cells *row,
			  unsigned int column, size_t blanks, struct out *buffer)
{
	const struct heading *heading = &layout->headings[column];
	const struct cell *number = layout_number(layout, row, column);
	size_t width = layout->widths[column], spare;
	bool left = heading_is_left(heading);
	char digits[OUT_ROOM];
	struct text text;

	if (number) {
		size_t size = put_cell(digits, number) - digits;

		out_blanks(line, blanks + width - MIN(size, width));
		out_commit(line, put_bytes(out_room(line), digits, size));
		return GUTTER;
	}
	text = heading_text(heading, row, layout->columns ? width : INT_MAX, buffer);
	spare = width - MIN(text.width, width);
	out_blanks(line, blanks + (left ? 0 : spare));
	out_text_clipped(line, text, layout->columns ? width : 0);
	return GUTTER + (left ? spare : 0);
}

/* Where a row that may be clipped, and one of its cells, are put together */
struct buffers {
	struct out *line;
	struct out *cell;
};

/* Without @row, the headings */
static void layout_row(const struct layout *layout, struct out *out, const struct cells *row,
		       struct buffers buffers)
{
	struct out *line = layout->columns ? buffers.line : out;
	size_t blanks = 0;

	out_discard(buffers.line);
	for (unsigned int i = 0; i < layout->count; i++)
		blanks = layout_cell(layout, line, row, i, blanks, buffers.cell);
	if (layout->columns)
		out_clipped(out, out_text(line), layout->columns);
	out_literal(out, "\n");
}

static void slice_write(const struct slice *slice, void *layout)
{
	auto_out struct out *line = out_new_memory(), *cell = out_new_memory();
	struct cells row;

	if (!slice->first)
		layout_row(layout, slice->out, NULL, (struct buffers){ line, cell });
	for (size_t index = slice->first; index < slice->end; index++) {
		grid_row(slice->grid, index, &row);
		layout_row(layout, slice->out, &row, (struct buffers){ line, cell });
		cells_release(&row);
	}
}

static void layout_grid(const struct grid *grid, size_t details_of, void *data)
{
	struct layout *layout = data;
	struct out *out = layout->out;

	layout->count = grid_headings(grid, layout->headings);
	for (unsigned int i = 0; i < layout->count; i++)
		layout->widths[i] = text_of(layout->headings[i].name).width;
	if (layout->count)
		grid_slices(grid, out, slice_measure, layout);
	if (layout->columns)
		layout_fit(layout);

	layout_line(layout, "", false);
	layout_line(layout, grid->title, true);
	if (layout->count)
		grid_slices(grid, out, slice_write, layout);
	if (grid->footnote)
		layout_line(layout, grid->footnote, false);
}

void out_document(struct out *out, const struct document *document, unsigned int columns, bool bold)
{
	struct layout layout = { out, columns, bold };

	for (unsigned int i = 0; i < document->facts->len; i++) {
		const struct fact *fact = &g_array_index(document->facts, struct fact, i);
		g_autofree char *line = g_strdup_printf("%-8s %s", fact->name, fact->text);

		layout_line(&layout, line, false);
	}
	for (unsigned int i = 0; i < document->grids->len; i++)
		grid_visit(document->grids->pdata[i], layout_grid, &layout);
	g_mutex_clear(&layout.lock);
}
