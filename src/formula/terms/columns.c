#include "formula/terms/columns.h"

#include <string.h>

#include "core/base/bytes.h"

const char *get_column_type_name(ColumnType type) {
    static const char *const names[] = {
        [TYPE_UNKNOWN] = "unknown",
        [TYPE_NUMBER] = "double precision",
        [TYPE_BOOLEAN] = "boolean",
        [TYPE_TEXT] = "text",
        [TYPE_CITEXT] = "citext",
        [TYPE_DATE] = "date",
        [TYPE_TIMESTAMP] = "timestamp without time zone",
        [TYPE_TIMESTAMPTZ] = "timestamp with time zone",
        [TYPE_TIME] = "time without time zone",
        [TYPE_INTERVAL] = "interval",
        [TYPE_MONEY] = "money",
        [TYPE_ARRAY] = "array",
        [TYPE_VECTOR] = "vector",
        [TYPE_PADDED_TEXT] = "character",
    };
    return names[type];
}

const char *normalize_level(const Column *column, const char *text) {
    if (column->type != TYPE_PADDED_TEXT)
        return column->has_lower_case_labels ? host_fold_case(text) : text;
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return format_string("%.*s", (int)length, text);
}

ColumnList column_list_create(const Column *items, int count) {
    ColumnList columns = {count, items, name_index_create(IGNORE_CASE)};
    for (int i = 0; i < count; i++)
        name_index_add(columns.names, items[i].name, i);
    return columns;
}

int column_list_find(const ColumnList *columns, const AstNode *name) {
    int index = name_index_find(columns->names, name->text);
    if (index == NOT_FOUND)
        RAISE_ERROR_AT(name, ERROR_UNKNOWN_NAME,
                       .message = format_string("the row has no column \"%s\"", name->text),
                       .hint = name_index_build_hint(columns->names, name->text));
    if (index == AMBIGUOUS_NAME)
        RAISE_ERROR_AT(
            name, ERROR_AMBIGUOUS_NAME,
            .message = format_string("the name \"%s\" matches more than one column", name->text),
            .hint = "Match the letter case exactly, or rename the columns in a subquery.");
    return index;
}

void check_column_usable(const Column *column, const AstNode *name, bool as_number) {
    if (column->kind == COLUMN_UNUSABLE || (as_number && column->kind == COLUMN_CATEGORY))
        RAISE_ERROR_AT(
            name, ERROR_TYPE_MISMATCH,
            .message = format_string(
                "column \"%s\" has type %s, which %s", column->name, column->type_name,
                column->kind == COLUMN_UNUSABLE ? "a formula cannot use" : "is not a number"),
            .hint = column->hint);
    bool is_array = column->kind == COLUMN_ARRAY;
    if (is_array != (name->kind == AST_ELEMENT))
        RAISE_ERROR_AT(name, ERROR_TYPE_MISMATCH,
                       .message = format_string("column \"%s\" has type %s, which is not %s",
                                                column->name, column->type_name,
                                                is_array ? "one value" : "an array of numbers"),
                       .hint =
                           "An array can be a term by itself. In a function or as the response, "
                           "use one element, as in log(features[1]).");
}
