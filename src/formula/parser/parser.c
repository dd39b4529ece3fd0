#include <math.h>
#include <string.h>

#include "core/base/bytes.h"
#include "formula/parser/ast.h"
#include "formula/parser/lexer.h"

typedef struct Parser {
    Token token;
    int depth;
} Parser;

typedef enum Precedence {
    PRECEDENCE_DISJUNCTION,
    PRECEDENCE_CONJUNCTION,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SPECIAL,
    PRECEDENCE_PAIR,
    PRECEDENCE_SIGNED,
} Precedence;

static const char *const OPERATORS[] = {
    [PRECEDENCE_DISJUNCTION] = "|",
    [PRECEDENCE_CONJUNCTION] = "&",
    [PRECEDENCE_COMPARISON] = (const char[]){'<', '>', SYMBOL_LESS_EQUAL, SYMBOL_GREATER_EQUAL,
                                             SYMBOL_EQUAL, SYMBOL_NOT_EQUAL, '\0'},
    [PRECEDENCE_SUM] = "+-",
    [PRECEDENCE_PRODUCT] = "*/",
    [PRECEDENCE_SPECIAL] = (const char[]){SYMBOL_IN, SYMBOL_MODULO, '\0'},
    [PRECEDENCE_PAIR] = ":",
};

static bool is_logical_symbol(char symbol) {
    for (Precedence precedence = 0; precedence < PRECEDENCE_SUM; precedence++)
        if (strchr(OPERATORS[precedence], symbol) != nullptr)
            return true;
    return false;
}

bool is_call_of(const AstNode *node, const char *function) {
    return node->kind == AST_CALL && strcmp(node->text, function) == 0;
}

bool is_chain_of(const AstNode *node, char symbol) {
    return node->kind == AST_CHAIN && node->first_child->next_sibling->operator_symbol == symbol;
}

bool is_logical_node(const AstNode *node) {
    return node->kind == AST_NOT ||
           (node->kind == AST_CHAIN &&
            is_logical_symbol(node->first_child->next_sibling->operator_symbol));
}

static const char *get_syntax_hint(const Token *token) {
    if (token->kind == TOKEN_SYMBOL && is_logical_symbol(token->symbol))
        return "Put a condition in I(), as in I(x > 0 & x <= 10).";
    if (is_symbol_in(*token, "="))
        return "Test equality with ==, as in I(g == 'a'). The response is followed by ~.";
    if (is_symbol_in(*token, "%"))
        return "Write a remainder as I(x %% 7), and membership as I(g %in% c('a', 'b')).";
    if (is_symbol_in(*token, (char[]){SYMBOL_DOUBLE_COLON, '\0'}))
        return "Leave out a package prefix such as splines::, and cast a column in a subquery.";
    const char *word = token->kind == TOKEN_NAME ? host_fold_case(token->text) : "";
    if (strcmp(word, "and") == 0 || strcmp(word, "or") == 0)
        return "Write \"and\" as &, and \"or\" as |, as in I(a > 0 & b > 0).";
    if (strcmp(word, "from") == 0)
        return "Write extract(month FROM d) as month(d).";
    return "A formula looks like y ~ a + b * log(c). Put names with spaces in double quotes.";
}

[[noreturn]] static void raise_unexpected_token(const Parser *parser, const char *expected) {
    const Token *token = &parser->token;
    const char *found = describe_token(*token, "the end of the formula");
    RAISE_ERROR_AT(token, ERROR_SYNTAX,
                   .message =
                       format_string("invalid formula: expected %s, found %s", expected, found),
                   .hint = get_syntax_hint(token));
}

static void expect_symbol(Parser *parser, const char *symbol) {
    if (!accept_symbol(&parser->token, symbol))
        raise_unexpected_token(parser, format_string("\"%s\"", symbol));
}

static AstNode *ast_node_create(AstKind kind, const Token *token) {
    AstNode *node = NEW(AstNode, 1);
    *node = (AstNode){.kind = kind,
                      .formula = token->formula,
                      .offset = token->offset,
                      .text = token->text,
                      .number = token->number};
    return node;
}

static AstNode *parse_chain(Parser *parser, Precedence precedence);

static void parse_arguments(Parser *parser, AstNode *call, const char *closing_symbol) {
    if (accept_symbol(&parser->token, closing_symbol))
        return;
    AstNode **last = &call->first_child;
    do {
        const char *keyword = nullptr;
        if (parser->token.kind == TOKEN_NAME) {
            Token lookahead = read_next_token(parser->token);
            if (is_symbol_in(lookahead, "=")) {
                keyword = host_fold_case(parser->token.text);
                parser->token = read_next_token(lookahead);
            }
        }
        *last = parse_chain(parser, PRECEDENCE_DISJUNCTION);
        (*last)->keyword = keyword;
        last = &(*last)->next_sibling;
    } while (accept_symbol(&parser->token, ","));
    expect_symbol(parser, closing_symbol);
}

static AstNode *parse_subscript(Parser *parser, const Token *name) {
    const Token *subscript = &parser->token;
    if (subscript->kind != TOKEN_NUMBER || subscript->number < 1 || subscript->number > INT32_MAX ||
        subscript->number != floor(subscript->number))
        RAISE_ERROR_AT(subscript, ERROR_SYNTAX,
                       .message = "invalid formula: expected a positive integer as the subscript",
                       .hint = "The first element is features[1]. For every element, write the "
                               "array's name alone.");
    AstNode *element = ast_node_create(AST_ELEMENT, name);
    element->number = subscript->number;
    parser->token = read_next_token(parser->token);
    expect_symbol(parser, "]");
    return element;
}

static AstNode *parse_atom(Parser *parser) {
    Token token = parser->token;
    if (accept_symbol(&parser->token, "."))
        return ast_node_create(AST_DOT, &token);
    if (accept_symbol(&parser->token, "(")) {
        AstNode *group = ast_node_create(AST_GROUP, &token);
        group->first_child = parse_chain(parser, PRECEDENCE_DISJUNCTION);
        expect_symbol(parser, ")");
        return group;
    }
    if (accept_symbol(&parser->token, "[")) {
        AstNode *list = ast_node_create(AST_CALL, &token);
        list->text = "c";
        parse_arguments(parser, list, "]");
        return list;
    }
    if (token.kind == TOKEN_END || token.kind == TOKEN_SYMBOL)
        raise_unexpected_token(parser, "a column");

    parser->token = read_next_token(parser->token);
    if (token.kind != TOKEN_NAME)
        return ast_node_create(token.kind == TOKEN_TEXT ? AST_STRING : AST_NUMBER, &token);
    if (accept_symbol(&parser->token, "["))
        return parse_subscript(parser, &token);
    if (!accept_symbol(&parser->token, "("))
        return ast_node_create(AST_NAME, &token);
    AstNode *call = ast_node_create(AST_CALL, &token);
    call->text = host_fold_case(token.text);
    parse_arguments(parser, call, ")");
    /* patsy's Q("name") quotes a name. */
    const AstNode *argument = call->first_child;
    if (is_call_of(call, "q") && argument != nullptr && argument->next_sibling == nullptr &&
        (argument->kind == AST_NAME || argument->kind == AST_STRING)) {
        token.text = argument->text;
        return ast_node_create(AST_NAME, &token);
    }
    return call;
}

/* Enforces MAX_NESTING: every recursive cycle of the parser includes this function. */
static AstNode *parse_signed(Parser *parser) {
    Token token = parser->token;
    if (parser->depth++ > MAX_NESTING)
        RAISE_ERROR_AT(
            &token, ERROR_LIMIT_EXCEEDED,
            .message = format_string("the formula is nested more than %d levels deep", MAX_NESTING),
            .hint = "Compute the inner parts as columns of a subquery.");
    AstNode *result;
    if (accept_symbol(&parser->token, "+")) {
        result = parse_signed(parser);
    } else if (accept_symbol(&parser->token, "-")) {
        result = ast_node_create(AST_NEGATION, &token);
        result->first_child = parse_signed(parser);
    } else if (accept_symbol(&parser->token, "!")) {
        result = ast_node_create(AST_NOT, &token);
        result->first_child = parse_chain(parser, PRECEDENCE_COMPARISON);
    } else {
        result = parse_atom(parser);
        if (accept_symbol(&parser->token, "^")) {
            AstNode *base = result;
            result = ast_node_create(AST_POWER, &token);
            result->first_child = base;
            base->next_sibling = parse_signed(parser);
        }
    }
    parser->depth--;
    return result;
}

static AstNode *parse_chain(Parser *parser, Precedence precedence) {
    if (precedence == PRECEDENCE_SIGNED)
        return parse_signed(parser);

    Token start = parser->token;
    AstNode *last = parse_chain(parser, precedence + 1);
    if (!is_symbol_in(parser->token, OPERATORS[precedence]))
        return last;
    AstNode *chain = ast_node_create(AST_CHAIN, &start);
    chain->first_child = last;
    while (is_symbol_in(parser->token, OPERATORS[precedence])) {
        Token operator_token = parser->token;
        parser->token = read_next_token(parser->token);
        last->next_sibling = parse_chain(parser, precedence + 1);
        last = last->next_sibling;
        last->operator_symbol = operator_token.symbol;
        last->operator_offset = operator_token.offset;
        if (precedence == PRECEDENCE_COMPARISON)
            break;
    }
    return chain;
}

static void expect_end(const Parser *parser) {
    if (parser->token.kind != TOKEN_END)
        raise_unexpected_token(parser, "an operator");
}

[[noreturn]] static void raise_formula_has_parts(const Token *separator) {
    RAISE_ERROR_AT(separator, ERROR_UNSUPPORTED,
                   .message = "a formula with \"|\" has fixed effects or instruments, which need "
                              "linreg_fit",
                   .hint = format_string("Call linreg_fit(%s, t.*), where t is the table. For "
                                         "\"or\", write I(a | b).",
                                         quote_text(separator->formula, '\'')));
}

void check_formula_size(const char *formula) {
    size_t size = strlen(formula);
    if (size > MAX_FORMULA_SIZE)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the formula has %zu bytes, and the limit is %zu",
                                             size, MAX_FORMULA_SIZE),
                    .hint = "A dot stands for all other columns: y ~ .");
}

AstNode *parse_formula(const char *formula) {
    check_formula_size(formula);
    Parser parser = {.token = read_token(formula, 0)};
    AstNode *response = parse_chain(&parser, PRECEDENCE_COMPARISON);
    expect_symbol(&parser, "~");
    response->next_sibling = parse_chain(&parser, PRECEDENCE_SUM);
    if (is_symbol_in(parser.token, "|"))
        raise_formula_has_parts(&parser.token);
    Token zone = read_next_token(parser.token);
    if (is_symbol_in(parser.token, "@") && zone.kind == TOKEN_TEXT) {
        zone.offset = parser.token.offset;
        response->next_sibling->next_sibling = ast_node_create(AST_STRING, &zone);
        parser.token = read_next_token(zone);
    }
    expect_end(&parser);
    return response;
}

AstNode *parse_expression(const char *expression) {
    Parser parser = {.token = read_token(expression, 0)};
    AstNode *node = parse_chain(&parser, PRECEDENCE_DISJUNCTION);
    expect_end(&parser);
    return node;
}
