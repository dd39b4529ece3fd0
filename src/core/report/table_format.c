#include "core/report/table_format.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/bytes.h"
#include "core/base/host.h"
#include "core/report/escape.h"

static const char STARS[] = "***";

static int get_maximum(int a, int b) {
    return a > b ? a : b;
}

static void put_repeated(Bytes *out, char character, int count) {
    for (int i = 0; i < count; i++)
        bytes_put(out, &character, 1);
}

static void end_line(Bytes *out) {
    while (out->size > 0 && out->data[out->size - 1] == ' ')
        out->size--;
    bytes_put_text(out, "\n");
}

/* The widths of a column of monospaced text, whose numbers are aligned at the decimal point. */
typedef struct ColumnWidths {
    int integer;
    int fraction; /* with the point, a closing parenthesis and the stars */
    int total;
} ColumnWidths;

static int get_integer_width(const TableCell *cell) {
    return (int)strcspn(cell->text, ".)");
}

static int get_fraction_width(const TableCell *cell) {
    return (int)strlen(cell->text) - get_integer_width(cell) + cell->star_count;
}

typedef const char *(*EscapeFunction)(const char *text);

static ColumnWidths *compute_column_widths(const Table *table, EscapeFunction escape) {
    /* One long name must not pad every row. */
    constexpr int MAX_PADDED_WIDTH = 200;
    ColumnWidths *widths = NEW(ColumnWidths, table->column_count);
    for (int r = 0; r < table->row_count; r++) {
        host_check_interrupts();
        for (int c = 0; c < table->column_count; c++) {
            const TableCell *cell = &table->rows[r].cells[c];
            ColumnWidths *column = &widths[c];
            if (cell->is_number) {
                column->integer = get_maximum(column->integer, get_integer_width(cell));
                column->fraction = get_maximum(column->fraction, get_fraction_width(cell));
                column->total = get_maximum(column->total, column->integer + column->fraction);
            } else if (cell->text != nullptr) {
                int width = host_get_display_width(escape(cell->text));
                column->total = get_maximum(column->total, width <= MAX_PADDED_WIDTH ? width : 0);
            }
        }
    }
    return widths;
}

/* Appends `cell`, padded to `widths`. Labels are aligned to the left, and other cells centered. */
static void put_padded_cell(Bytes *out, const TableCell *cell, ColumnWidths widths, bool is_label,
                            EscapeFunction escape) {
    const char *text = cell->text == nullptr ? ""
                       : cell->is_number     ? cell->text
                                             : escape(cell->text);
    int padding = widths.total - host_get_display_width(text) - cell->star_count;
    int left_padding = is_label ? 0 : get_maximum(padding, 0) / 2;
    if (cell->is_number)
        left_padding = (widths.total - widths.integer - widths.fraction) / 2 + widths.integer -
                       get_integer_width(cell);
    put_repeated(out, ' ', left_padding);
    bytes_put_text(out, text);
    put_repeated(out, '*', cell->star_count);
    put_repeated(out, ' ', padding - left_padding);
}

static void put_text_rule(Bytes *out, int width) {
    put_repeated(out, '-', width);
    end_line(out);
}

static void render_text(const Table *table, Bytes *out) {
    constexpr int GAP = 3;
    const ColumnWidths *widths = compute_column_widths(table, replace_control_characters);
    int table_width = -GAP;
    for (int c = 0; c < table->column_count; c++)
        table_width += widths[c].total + GAP;
    for (const TableRow *row = table->rows; row < table->rows + table->row_count; row++) {
        host_check_interrupts();
        if (row->has_rule_above)
            put_text_rule(out, table_width);
        for (int c = 0; c < table->column_count; c++) {
            put_padded_cell(out, &row->cells[c], widths[c], c == 0, replace_control_characters);
            put_repeated(out, ' ', GAP);
        }
        end_line(out);
    }
    put_text_rule(out, table_width);
    if (table->note != nullptr)
        bytes_printf(out, "%s\n", table->note);
}

static void render_markdown(const Table *table, Bytes *out) {
    const ColumnWidths *widths = compute_column_widths(table, escape_markdown);
    for (int r = 0; r < table->row_count; r++) {
        host_check_interrupts();
        for (int c = 0; c < table->column_count; c++) {
            bytes_put_text(out, c == 0 ? "| " : " | ");
            put_padded_cell(out, &table->rows[r].cells[c], widths[c], c == 0, escape_markdown);
        }
        bytes_put_text(out, " |\n");
        for (int c = 0; c < table->column_count && r == 0; c++) {
            bytes_put_text(out, "|:");
            put_repeated(out, '-', get_maximum(widths[c].total, 1));
            bytes_put_text(out, c == 0 ? "-" : c < table->column_count - 1 ? ":" : ":|\n");
        }
    }
    if (table->note != nullptr)
        bytes_printf(out, "\n%s\n", table->note);
}

/* The styles are inline, so that the table needs no style sheet. */
static void render_html(const Table *table, Bytes *out) {
    bytes_put_text(out,
                   "<table class=\"linreg\" style=\"border-collapse:collapse;text-align:center;"
                   "border-top:2px solid;font-variant-numeric:tabular-nums\">\n<thead>\n");
    for (int r = 0; r < table->row_count; r++) {
        host_check_interrupts();
        bytes_put_text(out, table->rows[r].has_rule_above ? "<tr style=\"border-top:1px solid\">"
                                                          : "<tr>");
        for (int c = 0; c < table->column_count; c++) {
            const TableCell *cell = &table->rows[r].cells[c];
            bool is_heading = cell->text != nullptr && (r == 0) != (c == 0);
            if (!is_heading)
                bytes_put_text(out, "<td style=\"padding:0 1.5em\">");
            else if (r == 0)
                bytes_put_text(out, "<th scope=\"col\" style=\"padding:0.2em 1.5em\">");
            else
                bytes_put_text(out,
                               "<th scope=\"row\" style=\"text-align:left;font-weight:normal\">");
            bytes_put_text(out, cell->text != nullptr ? escape_xml(cell->text) : "");
            /* The stars have no width, so that they do not move the number. */
            if (cell->star_count > 0)
                bytes_printf(out, "<span style=\"display:inline-block;width:0\">%.*s</span>",
                             cell->star_count, STARS);
            bytes_put_text(out, is_heading ? "</th>" : "</td>");
        }
        bytes_put_text(out, r == 0 ? "</tr>\n</thead>\n<tbody style=\"border-bottom:2px solid\">\n"
                                   : "</tr>\n");
    }
    bytes_put_text(out, "</tbody>\n");
    if (table->note != nullptr)
        bytes_printf(out,
                     "<tfoot>\n<tr><td colspan=\"%d\" style=\"text-align:left;font-size:smaller\">"
                     "%s</td></tr>\n</tfoot>\n",
                     table->column_count, escape_xml(table->note));
    bytes_put_text(out, "</table>\n");
}

static void put_latex_number(Bytes *out, const TableCell *cell) {
    size_t mantissa_length = strcspn(cell->text, "e");
    bytes_printf(out, "$%.*s", (int)mantissa_length, cell->text);
    if (cell->text[mantissa_length] == 'e') {
        char *rest;
        long exponent = strtol(cell->text + mantissa_length + 1, &rest, 10);
        bytes_printf(out, " \\times 10^{%ld}%s", exponent, rest);
    }
    bytes_put_text(out, "$");
    if (cell->star_count > 0)
        bytes_printf(out, "\\rlap{$^{%.*s}$}", cell->star_count, STARS);
}

/* Needs no package. */
static void render_latex(const Table *table, Bytes *out) {
    bytes_printf(out, "\\begin{tabular}{l*{%d}{c@{\\qquad}}}\n\\hline\n", table->column_count - 1);
    for (const TableRow *row = table->rows; row < table->rows + table->row_count; row++) {
        host_check_interrupts();
        bytes_put_text(out, row->has_rule_above ? "\\hline\n" : "");
        for (int c = 0; c < table->column_count; c++) {
            const TableCell *cell = &row->cells[c];
            bytes_put_text(out, c > 0 ? " & " : "");
            if (cell->is_number)
                put_latex_number(out, cell);
            else if (cell->text != nullptr)
                bytes_put_text(out, escape_latex(cell->text));
        }
        bytes_put_text(out, " \\\\\n");
    }
    bytes_put_text(out, "\\hline\n");
    if (table->note != nullptr)
        bytes_printf(out, "\\multicolumn{%d}{l}{\\footnotesize %s}\n", table->column_count,
                     escape_latex(table->note));
    bytes_put_text(out, "\\end{tabular}\n");
}

char *table_render(const Table *table, TableFormat format) {
    static void (*const RENDERERS[TABLE_FORMAT_COUNT])(const Table *, Bytes *) = {
        [TABLE_TEXT] = render_text,
        [TABLE_MARKDOWN] = render_markdown,
        [TABLE_HTML] = render_html,
        [TABLE_LATEX] = render_latex,
    };
    Bytes out = {};
    RENDERERS[format](table, &out);
    out.data[out.size - 1] = '\0';
    return out.data;
}
