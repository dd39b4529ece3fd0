#include "formula/fit/parts.h"

#include <string.h>

#include "core/model/fixed_effects.h"
#include "formula/parser/lexer.h"

/* `function` is in lower case. */
static bool is_call(Token token, const char *function) {
    return token.kind == TOKEN_NAME && strcmp(host_fold_case(token.text), function) == 0 &&
           is_symbol_in(read_next_token(token), "(");
}

[[noreturn]] static void raise_invalid_grouping(Token token, const char *expected) {
    RAISE_ERROR_AT(
        &token, ERROR_SYNTAX,
        .message = format_string("invalid fixed effect or cluster: expected %s, found %s", expected,
                                 describe_token(token, "the end")),
        .hint =
            is_symbol_in(token, "[")
                ? "For a slope in each level, add a term such as factor(firm):year."
                : "Name columns, as in firm + region^year. Compute other groups in a subquery.");
}

static void grouping_add_column(Grouping *grouping, const ColumnList *columns, int column) {
    for (int c = 0; c < grouping->column_count; c++)
        if (grouping->columns[c] == column)
            return;
    if (grouping->column_count == MAX_EFFECT_COLUMNS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message =
                        format_string("a fixed effect or cluster combines more than %d columns",
                                      MAX_EFFECT_COLUMNS),
                    .hint = "Combine them into one column in a subquery.");
    if (grouping->columns == nullptr)
        grouping->columns = NEW(int, MAX_EFFECT_COLUMNS);
    const char *name = columns->items[column].name;
    grouping->name =
        grouping->column_count > 0 ? format_string("%s^%s", grouping->name, name) : name;
    grouping->columns[grouping->column_count++] = column;
}

static bool have_same_columns(const Grouping *a, const Grouping *b) {
    int match_count = 0;
    for (int i = 0; i < a->column_count; i++)
        for (int j = 0; j < b->column_count; j++)
            match_count += a->columns[i] == b->columns[j];
    return match_count == a->column_count && match_count == b->column_count;
}

/* A grouping that is repeated counts once, as a term does. */
static void grouping_list_add(GroupingList *groupings, Grouping grouping) {
    for (int i = 0; i < groupings->count; i++)
        if (have_same_columns(&groupings->items[i], &grouping))
            return;
    if (groupings->count == MAX_FIXED_EFFECTS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("there are more than %d fixed effects or clusters",
                                             MAX_FIXED_EFFECTS),
                    .hint = "Use fewer of them.");
    if (groupings->items == nullptr)
        groupings->items = NEW(Grouping, MAX_FIXED_EFFECTS);
    groupings->items[groupings->count++] = grouping;
}

/* Reads a name, which may be inside factor(), and returns the token after it. */
static Token parse_grouping_column(Token token, const ColumnList *columns, Grouping *grouping) {
    bool is_wrapped =
        is_call(token, "factor") || is_call(token, "as.factor") || is_call(token, "c");
    if (is_wrapped)
        token = read_next_token(read_next_token(token));
    if (token.kind != TOKEN_NAME || is_symbol_in(read_next_token(token), "("))
        raise_invalid_grouping(token, "a column name");
    AstNode name = {
        .kind = AST_NAME, .formula = token.formula, .offset = token.offset, .text = token.text};
    grouping_add_column(grouping, columns, column_list_find(columns, &name));
    token = read_next_token(token);
    if (is_wrapped && !is_symbol_in(token, ")"))
        raise_invalid_grouping(token, "\")\"");
    return is_wrapped ? read_next_token(token) : token;
}

/* Reads groupings from `token` up to the offset `end`. */
static void parse_grouping_sum(Token token, size_t end, const ColumnList *columns,
                               GroupingList *groupings) {
    for (Grouping grouping = {};; token = read_next_token(token)) {
        token = parse_grouping_column(token, columns, &grouping);
        if (is_symbol_in(token, "^:"))
            continue;
        grouping_list_add(groupings, grouping);
        grouping = (Grouping){};
        if (token.offset >= end)
            return;
        if (!is_symbol_in(token, "+,"))
            raise_invalid_grouping(token, "\"+\" or \"^\"");
    }
}

void parse_groupings(const char *text, const ColumnList *columns, GroupingList *groupings) {
    int column = name_index_find(columns->names, text);
    if (column >= 0) {
        Grouping grouping = {};
        grouping_add_column(&grouping, columns, column);
        grouping_list_add(groupings, grouping);
        return;
    }
    Token token = read_token(text, 0);
    parse_grouping_sum(is_symbol_in(token, "~") ? read_next_token(token) : token, strlen(text),
                       columns, groupings);
}

/* The offsets of the separators of a formula. An absent one is at the end. */
typedef struct Separators {
    Token effects;     /* the "|" before them */
    Token endogenous;  /* the "|" before them */
    Token instruments; /* the "~" before them */
} Separators;

[[noreturn]] static void raise_misplaced_part(Token token) {
    RAISE_ERROR_AT(&token, ERROR_SYNTAX,
                   .message = "invalid formula: expected at most one part of fixed effects, and "
                              "then at most one of instruments",
                   .hint =
                       "Write it as response ~ terms | fixed effects | endogenous ~ instruments.");
}

static Separators find_separators(const char *formula, const ColumnList *columns, bool *is_named) {
    Token end = read_token(formula, strlen(formula));
    Token bars[2] = {end, end};
    Token tilde = end;
    int bar_count = 0;
    int depth = 0;
    for (Token token = read_token(formula, 0); token.kind != TOKEN_END;
         token = read_next_token(token)) {
        depth += is_symbol_in(token, "([") - is_symbol_in(token, ")]");
        int column = bar_count > 0 && token.kind == TOKEN_NAME
                         ? name_index_find(columns->names, token.text)
                         : NOT_FOUND;
        if (column >= 0)
            is_named[column] = true;
        bool is_bar = depth == 0 && is_symbol_in(token, "|");
        bool is_tilde = bar_count > 0 && is_symbol_in(token, "~");
        if ((is_bar && bar_count == 2) || (is_tilde && depth != 0) ||
            ((is_bar || is_tilde) && tilde.kind != TOKEN_END))
            raise_misplaced_part(token);
        if (is_bar)
            bars[bar_count++] = token;
        else if (is_tilde)
            tilde = token;
    }
    if (bar_count == 2 && tilde.kind == TOKEN_END)
        raise_misplaced_part(bars[1]);
    return (Separators){bars[0], tilde.kind == TOKEN_END ? end : bars[bar_count == 2], tilde};
}

/* Replaces the bytes of `text` from `start` to `end` by a "+" and spaces. */
static void replace_by_plus(char *text, size_t start, size_t end) {
    memset(text + start, ' ', end - start);
    text[end - 1] = '+';
}

FormulaParts split_formula(const char *text, const ColumnList *columns) {
    check_formula_size(text);
    const char *zone = text + find_symbol(text, "@").offset; /* see formula_pin_time_zone */
    const char *formula = format_string("%.*s", (int)(zone - text), text);
    FormulaParts parts = {.text = formula, .is_named = NEW(bool, columns->count)};
    Separators separators = find_separators(formula, columns, parts.is_named);
    parts.exogenous = parts.all_terms =
        format_string("%.*s%s", (int)separators.effects.offset, formula, zone);
    if (separators.effects.offset < separators.endogenous.offset) {
        Token first = read_next_token(separators.effects);
        bool is_zero = first.kind == TOKEN_NUMBER && first.number == 0 &&
                       read_next_token(first).offset == separators.endogenous.offset;
        if (!is_zero)
            parse_grouping_sum(first, separators.endogenous.offset, columns, &parts.effects);
    }
    if (separators.instruments.kind != TOKEN_END) {
        parse_formula(parts.exogenous); /* raises the error if it has no "~" */
        size_t start = find_symbol(formula, "~").end;
        char *sum = format_string("%s", text);
        replace_by_plus(sum, separators.effects.offset, separators.endogenous.end);
        replace_by_plus(sum, separators.instruments.offset, separators.instruments.end);
        parts.all_terms = sum;
        char *part = format_string("%s", sum);
        replace_by_plus(part, start, separators.endogenous.end);
        parts.endogenous = format_string("%.*s%s", (int)separators.instruments.offset, part, zone);
        replace_by_plus(part, start, separators.instruments.end);
        parts.instruments = part;
    }
    return parts;
}
