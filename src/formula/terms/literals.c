#include "formula/terms/literals.h"

#include <string.h>
#include <strings.h>

#include "core/base/bytes.h"
#include "formula/terms/function_table.h"

bool is_text_literal(const AstNode *node, const ColumnList *columns) {
    return node->kind == AST_STRING ||
           (node->kind == AST_NAME && node->formula[node->offset] == '"' &&
            (columns == nullptr || name_index_find(columns->names, node->text) == NOT_FOUND));
}

bool has_iso_date(const char *text) {
    text += strspn(text, " ");
    size_t digit_count = strspn(text, "0123456789");
    return digit_count >= 4 && text[digit_count] == '-';
}

/* Other forms depend on DateStyle or on the current time. */
static void require_iso_format(const AstNode *literal, ColumnType type) {
    if (type == TYPE_TIME ? strchr(literal->text, ':') == nullptr : !has_iso_date(literal->text))
        RAISE_ERROR_AT(literal, ERROR_INVALID_ARGUMENT,
                       .message = format_string("expected a value of type %s in ISO 8601 format, "
                                                "found \"%s\"",
                                                get_column_type_name(type), literal->text),
                       .hint = "Write it as '2020-01-31', '2020-01-31 18:30' or '18:30'.");
}

double parse_time_literal(const AstNode *literal, ColumnType type, bool is_period,
                          ExpressionContext *context) {
    double unit = type == TYPE_DATE ? SECONDS_PER_DAY : 1;
    if (is_period || type == TYPE_INTERVAL)
        return host_parse_time_literal(literal->text, is_period ? LITERAL_PERIOD : LITERAL_INTERVAL,
                                       nullptr) /
               unit;
    require_iso_format(literal, type);
    return host_parse_time_literal(
               literal->text, type == TYPE_TIME ? LITERAL_TIME : LITERAL_TIMESTAMP,
               type == TYPE_TIMESTAMPTZ ? resolve_time_zone(context, nullptr, literal) : nullptr) /
           unit;
}

const NamedConstant *find_named_constant(const AstNode *name) {
    static const NamedConstant constants[] = {
        {"pi", .value = M_PI},
        {"TRUE", 1, .is_logical = true},
        {"FALSE", 0, .is_logical = true},
        {"T", 1, .is_logical = true, .is_argument_only = true},
        {"F", 0, .is_logical = true, .is_argument_only = true},
        {"Inf", INFINITY, .is_argument_only = true},
    };
    for (size_t i = 0; i < COUNT_OF(constants) && name->kind == AST_NAME; i++)
        if (strcasecmp(strip_module_prefix(name->text), constants[i].name) == 0)
            return &constants[i];
    return nullptr;
}
