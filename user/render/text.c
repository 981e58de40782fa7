// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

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
	struct out *row; /* the one being laid out */
	struct out *cell;
	unsigned int columns;
	bool bold;

	/* Of the grid being laid out */
	unsigned int count;
	struct heading headings[MAX_CELLS];
	unsigned int widths[MAX_CELLS];
	uint64_t measured[MAX_CELLS]; /* no number below this needs more room */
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

static size_t text_width(const char *text)
{
	size_t width = 0;

	while (g_ascii_isprint(text[width]))
		width++;
	for (text += width; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

void out_clipped(struct out *out, const char *line, unsigned int columns)
{
	const char *end = line;

	if (!columns || text_width(line) <= columns) {
		out_bytes(out, line, strlen(line));
		return;
	}
	for (size_t width = 0; (width += character_width(end)) < columns;)
		end = g_utf8_next_char(end);
	out_bytes(out, line, end - line);
	out_literal(out, ">");
}

static void layout_line(struct layout *layout, const char *line, bool bold)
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
static const char *layout_shorten(struct layout *layout, const char *text, unsigned int width)
{
	int indent = (int)strspn(text, " ");
	g_autofree char *name = NULL;

	width = MIN(MAX((int)width - indent, MIN_CLIPPED), MAX_NAME);
	if (strlen(text + indent) <= width)
		return text;
	name = name_shorten(text + indent, width);
	out_discard(layout->cell);
	out_printf(layout->cell, "%*s%s", indent, "", name);
	return out_text(layout->cell);
}

/* Without @row, the heading's own. Only a function's name heeds @width. */
static const char *layout_text(struct layout *layout, const struct cells *row, unsigned int column,
			       unsigned int width)
{
	const struct heading *heading = &layout->headings[column];
	const char *text;

	if (!row)
		return heading->name;
	text = cell_to_string(&row->at[heading->cell], layout->cell) ?: "-";
	return heading->flags & CELL_FUNCTION ? layout_shorten(layout, text, width) : text;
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

static void layout_measure(struct layout *layout, const struct cells *row)
{
	for (unsigned int i = 0; i < layout->count; i++) {
		const struct cell *cell = layout_number(layout, row, i);
		char digits[OUT_ROOM];
		size_t width;

		if (cell && cell_grows_with_number(cell)) {
			if (cell->number < layout->measured[i])
				continue;
			layout->measured[i] = cell->number + 1;
		}
		width = cell ? (size_t)(put_cell(digits, cell) - digits)
			     : text_width(layout_text(layout, row, i, INT_MAX));
		layout->widths[i] = MIN(MAX(layout->widths[i], width), MAX_ALIGNED);
	}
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
static size_t layout_cell(struct layout *layout, struct out *line, const struct cells *row,
			  unsigned int column, size_t blanks)
{
	const struct cell *number = layout_number(layout, row, column);
	size_t width = layout->widths[column], spare;
	bool left = heading_is_left(&layout->headings[column]);
	char digits[OUT_ROOM];
	const char *text;

	if (number && !left) {
		size_t size = put_cell(digits, number) - digits;

		out_blanks(line, blanks + width - MIN(size, width));
		out_commit(line, put_bytes(out_room(line), digits, size));
		return GUTTER;
	}
	text = layout_text(layout, row, column, layout->columns ? width : INT_MAX);
	spare = width - MIN(text_width(text), width);
	out_blanks(line, blanks + (left ? 0 : spare));
	out_clipped(line, text, layout->columns ? width : 0);
	return GUTTER + (left ? spare : 0);
}

/* Only a screen clips the line as a whole. */
static void layout_row(struct layout *layout, const struct cells *row)
{
	struct out *line = layout->columns ? layout->row : layout->out;
	size_t blanks = 0;

	out_discard(layout->row);
	for (unsigned int i = 0; i < layout->count; i++)
		blanks = layout_cell(layout, line, row, i, blanks);
	if (layout->columns)
		out_clipped(layout->out, out_text(line), layout->columns);
	out_literal(layout->out, "\n");
}

/* Calls @each for the headings, and then for every row. */
static void layout_rows(struct layout *layout, const struct grid *grid,
			void (*each)(struct layout *layout, const struct cells *row))
{
	struct cells row;

	if (!layout->count)
		return;
	each(layout, NULL);
	for (size_t i = 0; i < grid->rows && !layout->out->status; i++) {
		grid_row(grid, i, &row);
		each(layout, &row);
		cells_release(&row);
	}
}

static void layout_grid(const struct grid *grid, size_t details_of, void *data)
{
	struct layout *layout = data;

	layout->count = grid_headings(grid, layout->headings);
	memset(layout->widths, 0, sizeof(layout->widths));
	memset(layout->measured, 0, sizeof(layout->measured));
	layout_rows(layout, grid, layout_measure);
	if (layout->columns)
		layout_fit(layout);

	layout_line(layout, "", false);
	layout_line(layout, grid->title, true);
	layout_rows(layout, grid, layout_row);
	if (grid->footnote)
		layout_line(layout, grid->footnote, false);
}

void out_document(struct out *out, const struct document *document, unsigned int columns, bool bold)
{
	auto_out struct out *row = out_new_memory();
	auto_out struct out *cell = out_new_memory();
	struct layout layout = { out, row, cell, columns, bold };

	for (unsigned int i = 0; i < document->facts->len; i++) {
		const struct fact *fact = &g_array_index(document->facts, struct fact, i);
		g_autofree char *line = g_strdup_printf("%-8s %s", fact->name, fact->text);

		layout_line(&layout, line, false);
	}
	for (unsigned int i = 0; i < document->grids->len; i++)
		grid_visit(document->grids->pdata[i], layout_grid, &layout);
}
