/* Renders a table with a heading row and a label column as text, Markdown, HTML or LaTeX. */
#pragma once

typedef enum TableFormat {
    TABLE_TEXT,
    TABLE_MARKDOWN,
    TABLE_HTML,
    TABLE_LATEX,
    TABLE_FORMAT_COUNT,
} TableFormat;

typedef struct TableCell {
    const char *text; /* unescaped; nullptr if the cell is empty */
    bool is_number;   /* `text` is printf's output for a number, perhaps in parentheses */
    int star_count;
} TableCell;

typedef struct TableRow {
    bool has_rule_above;
    TableCell *cells;
} TableRow;

typedef struct Table {
    int column_count;
    int row_count;
    TableRow *rows;
    const char *note; /* optional; plain words, asterisks and "<" */
} Table;

/* Returns `table` in `format`, without a final newline. */
char *table_render(const Table *table, TableFormat format);
