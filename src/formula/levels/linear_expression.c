#include "formula/levels/linear_expression.h"

#include <string.h>

#include "formula/levels/level_dictionary.h"
#include "formula/parser/lexer.h"

/* The index of a reference level, whose coefficient is 0 by definition, or of an unseen one. */
constexpr int NO_COEFFICIENT = -1;

typedef enum NameKind { NAME_COEFFICIENT, NAME_REFERENCE_LEVEL } NameKind;

typedef struct Summand {
    int coefficient_index;
    dd factor;
} Summand;

struct LinearParser {
    const Design *design;
    CoefficientResolver *resolver;
    /* Created on first use: */
    NameIndex *name_kinds;
    NameIndex *categories; /* each name is followed by "=", as is that of an empty level */
    /* Of the current text: */
    const char *unseen_level;
    Token token;
    int depth;
    Summand *summands;
    int summand_count;
};

/* A parsed subexpression: `constant` plus the summands from index `first_summand` on. */
typedef struct Operand {
    int first_summand;
    dd constant;
} Operand;

LinearParser *linear_parser_create(const Design *design) {
    LinearParser *parser = NEW(LinearParser, 1);
    parser->design = design;
    parser->resolver = coefficient_resolver_create(design, false);
    return parser;
}

[[noreturn]] static void raise_unexpected_token(const Token *token, const char *expected) {
    const char *found = describe_token(*token, "the end of the text");
    bool is_inequality =
        token->kind == TOKEN_SYMBOL && strchr("<>", token->formula[token->offset]) != nullptr;
    RAISE_ERROR_AT(token, ERROR_SYNTAX,
                   .message = format_string("invalid linear expression: expected %s, found %s",
                                            expected, found),
                   .hint = is_inequality
                               ? "linreg_constrained takes inequalities as lower and upper."
                               : "A contrast looks like 2 * a - \"region=west\", and a constraint "
                                 "like a + b = 1. Put names with = or spaces in double quotes.");
}

/* Advances past the tokens up to the `close` that matches the current token, which is `open`. */
static void skip_brackets(LinearParser *parser, const char *open, const char *close) {
    int depth = 0;
    do {
        if (parser->token.kind == TOKEN_END)
            raise_unexpected_token(&parser->token, format_string("\"%s\"", close));
        depth += is_symbol_in(parser->token, open) - is_symbol_in(parser->token, close);
        parser->token = read_next_token(parser->token);
    } while (depth > 0);
}

/* Consumes a name, and returns it without enclosing quotes. */
static const char *parse_name(LinearParser *parser) {
    Token first = parser->token;
    parser->token = read_next_token(parser->token);
    size_t second_offset = parser->token.offset;
    for (;;) {
        if (is_symbol_in(parser->token, "(")) {
            skip_brackets(parser, "(", ")");
        } else if (is_symbol_in(parser->token, "[")) {
            skip_brackets(parser, "[", "]");
        } else if (accept_symbol(&parser->token, ":^")) {
            if (parser->token.kind == TOKEN_END || parser->token.kind == TOKEN_SYMBOL)
                raise_unexpected_token(&parser->token, "the rest of a term's name");
            parser->token = read_next_token(parser->token);
        } else {
            break;
        }
    }
    if (parser->token.offset == second_offset)
        return first.text;
    size_t end = parser->token.offset;
    while (first.formula[end - 1] == ' ')
        end--;
    return format_string("%.*s", (int)(end - first.offset), first.formula + first.offset);
}

static void index_names(LinearParser *parser) {
    const Design *design = parser->design;
    parser->categories = name_index_create(IGNORE_CASE_SPACES_AND_QUOTES);
    NameIndex *kinds = parser->name_kinds = name_index_create(IGNORE_CASE_SPACES_AND_QUOTES);
    bool *has_coefficient = NEW(bool, design->gram.column_count);
    for (int j = 1; j < design->coefficient_count; j++) {
        name_index_add(kinds, design_get_name(design, j), NAME_COEFFICIENT);
        if (design->columns[j] != NO_COLUMN)
            has_coefficient[design->columns[j]] = true;
    }
    const LevelDictionary *levels = level_dictionary_read(stats_get_descriptor(design->stats));
    const Formula *formula = levels->formula;
    bool *has_main_effect = NEW(bool, formula->variable_count);
    for (int t = 0; t < formula->term_count; t++)
        has_main_effect[formula->terms[t].variables[0]] |= formula->terms[t].variable_count == 1;
    for (int v = 0; v < formula->variable_count; v++)
        if (formula->variables[v].is_category)
            name_index_add(parser->categories, format_string("%s=", formula->variables[v].name), 0);
    for (int i = 0; i < level_dictionary_get_cell_count(levels); i++) {
        const Cell *cell = &levels->cells[i];
        if (cell->term_index == LEVEL_CELL && has_main_effect[cell->variable_index] &&
            !has_coefficient[cell->first_column])
            name_index_add(
                kinds,
                format_string("%s=%s", formula->variables[cell->variable_index].name, cell->label),
                NAME_REFERENCE_LEVEL);
    }
}

/* Returns whether `name` denotes a level that has no coefficient, and records an unseen one. */
static bool match_level_without_coefficient(LinearParser *parser, const char *name) {
    const char *separator = strchr(name, '=');
    if (separator == nullptr || parser->design->formula == nullptr)
        return false;
    if (parser->name_kinds == nullptr)
        index_names(parser);
    int kind = name_index_find(parser->name_kinds, name);
    if (kind == NOT_FOUND)
        kind = name_index_find_permuted(parser->name_kinds, name, ':');
    if (kind != NOT_FOUND)
        return kind == NAME_REFERENCE_LEVEL;
    const char *start = separator;
    while (start > name && start[-1] != ':')
        start--;
    const char *category = format_string("%.*s", (int)(separator + 1 - start), start);
    if (name_index_find(parser->categories, category) == NOT_FOUND)
        return false;
    parser->unseen_level = name;
    return true;
}

static int find_coefficient(LinearParser *parser, const Token *token, const char *name) {
    if (match_level_without_coefficient(parser, name))
        return NO_COEFFICIENT;
    CoefficientRange range = coefficient_resolver_find(parser->resolver, name);
    if (range.coefficient_count > 1)
        RAISE_ERROR_AT(token, ERROR_AMBIGUOUS_NAME,
                       .message = format_string("the term \"%s\" has %d coefficients, expected 1",
                                                name, range.coefficient_count),
                       .hint =
                           format_string("Name one of them in double quotes, such as \"%s\".",
                                         design_get_name(parser->design, range.first_coefficient)));
    if (range.coefficient_count == 1)
        return range.first_coefficient;
    parser->unseen_level = name;
    return NO_COEFFICIENT;
}

static void add_summand(LinearParser *parser, int coefficient_index) {
    parser->summands[parser->summand_count++] = (Summand){coefficient_index, dd_from_double(1)};
}

/* Consumes the rest of "(intercept)" if it follows an opening parenthesis. */
static bool accept_intercept(LinearParser *parser) {
    if (parser->token.kind != TOKEN_NAME || !parser->design->has_intercept ||
        strcmp(host_fold_case(parser->token.text), "intercept") != 0)
        return false;
    Token lookahead = read_next_token(parser->token);
    if (!is_symbol_in(lookahead, ")"))
        return false;
    parser->token = read_next_token(lookahead);
    return true;
}

/* Multiplies the latest `operand` by `factor`. */
static Operand scale_operand(LinearParser *parser, Operand operand, dd factor) {
    for (int i = operand.first_summand; i < parser->summand_count; i++)
        parser->summands[i].factor = dd_mul(parser->summands[i].factor, factor);
    return (Operand){operand.first_summand, dd_mul(operand.constant, factor)};
}

static Operand parse_sum(LinearParser *parser);

/* Enforces MAX_NESTING: every recursive cycle of the parser includes this function. */
static Operand parse_signed(LinearParser *parser) {
    Token token = parser->token;
    if (parser->depth++ > MAX_NESTING)
        RAISE_ERROR_AT(&token, ERROR_LIMIT_EXCEEDED,
                       .message = format_string("the expression is nested more than %d levels deep",
                                                MAX_NESTING),
                       .hint = "Multiply out the parentheses.");
    Operand operand = {.first_summand = parser->summand_count};
    if (accept_symbol(&parser->token, "+")) {
        operand = parse_signed(parser);
    } else if (accept_symbol(&parser->token, "-")) {
        operand = scale_operand(parser, parse_signed(parser), dd_from_double(-1));
    } else if (accept_symbol(&parser->token, "(")) {
        if (accept_intercept(parser)) {
            add_summand(parser, INTERCEPT_INDEX);
        } else {
            operand = parse_sum(parser);
            if (!accept_symbol(&parser->token, ")"))
                raise_unexpected_token(&parser->token, "\")\"");
        }
    } else if (token.kind == TOKEN_NUMBER) {
        operand.constant = dd_from_double(token.number);
        parser->token = read_next_token(parser->token);
    } else if (token.kind == TOKEN_NAME || token.kind == TOKEN_TEXT) {
        add_summand(parser, find_coefficient(parser, &token, parse_name(parser)));
    } else {
        raise_unexpected_token(&token, "a term or a number");
    }
    parser->depth--;
    return operand;
}

static Operand parse_product(LinearParser *parser) {
    Operand left = parse_signed(parser);
    for (;;) {
        Token symbol = parser->token;
        bool is_division = accept_symbol(&parser->token, "/");
        if (!is_division && !accept_symbol(&parser->token, "*"))
            return left;
        Operand right = parse_signed(parser);
        if (right.first_summand == parser->summand_count)
            left = scale_operand(parser, left,
                                 is_division ? dd_div(dd_from_double(1), right.constant)
                                             : right.constant);
        else if (!is_division && left.first_summand == right.first_summand)
            left = scale_operand(parser, right, left.constant);
        else
            RAISE_ERROR_AT(&symbol, ERROR_SYNTAX,
                           .message = "the expression is not linear in the terms",
                           .hint = "Multiply and divide terms by numbers only. The interaction of "
                                   "a and b is named a:b.");
    }
}

static Operand parse_sum(LinearParser *parser) {
    Operand sum = parse_product(parser);
    while (is_symbol_in(parser->token, "+-"))
        sum.constant = dd_add(sum.constant, parse_product(parser).constant);
    return sum;
}

static LinearFunction parse_text(LinearParser *parser, const char *text, bool is_equation) {
    size_t size = strlen(text);
    if (size > MAX_FORMULA_SIZE)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the expression has %zu bytes, and the limit is %zu",
                                             size, MAX_FORMULA_SIZE),
                    .hint = "Use shorter names.");
    parser->token = read_token(text, 0);
    Token start = parser->token;
    parser->summands = NEW(Summand, size + 1);
    parser->summand_count = 0;
    parser->unseen_level = nullptr;
    dd constant = parse_sum(parser).constant;
    if (is_equation) {
        if (!accept_symbol(&parser->token, (char[]){'=', SYMBOL_EQUAL, '\0'}))
            raise_unexpected_token(&parser->token, "an operator or \"=\"");
        constant =
            dd_add(constant, scale_operand(parser, parse_sum(parser), dd_from_double(-1)).constant);
    }
    if (parser->token.kind != TOKEN_END)
        raise_unexpected_token(&parser->token, "+, -, * or /");

    LinearFunction function = {dd_array_create(get_padded_width(parser->design->coefficient_count)),
                               constant, parser->unseen_level};
    bool is_finite = isfinite(constant.hi);
    for (int i = 0; i < parser->summand_count; i++) {
        if (parser->summands[i].coefficient_index == NO_COEFFICIENT)
            continue;
        size_t j = (size_t)parser->summands[i].coefficient_index;
        dd_array_set(function.factors, j,
                     dd_add(dd_array_get(function.factors, j), parser->summands[i].factor));
        is_finite &= isfinite(function.factors.hi[j]) != 0;
    }
    host_free(parser->summands);
    if (!is_finite)
        RAISE_ERROR_AT(&start, ERROR_INVALID_ARGUMENT,
                       .message = "the expression divides by zero or overflows",
                       .hint = "Every factor must be within the range of float8.");
    return function;
}

LinearFunction linear_parser_parse_expression(LinearParser *parser, const char *text) {
    return parse_text(parser, text, false);
}

LinearFunction linear_parser_parse_equation(LinearParser *parser, const char *text) {
    return parse_text(parser, text, true);
}
