/*
 * The grammar of formulas, from the lowest precedence to the highest, as in R:
 *
 *     formula     = comparison "~" sum ["@" 'time zone']
 *     disjunction = conjunction {"|" conjunction}
 *     conjunction = comparison {"&" comparison}
 *     comparison  = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
 *     sum         = product {("+" | "-") product}
 *     product     = special {("*" | "/") special}
 *     special     = pair {("%in%" | "%%") pair}
 *     pair        = signed {":" signed}
 *     signed      = ("+" | "-") signed | "!" comparison | atom ["^" signed]
 *     atom        = name | number | 'text' | "." | "(" disjunction ")" | name "[" number "]"
 *                 | name "(" arguments ")" | "[" arguments "]"
 *     arguments   = [[name "="] disjunction {"," [name "="] disjunction}]
 *
 * An operator is a set operation between terms, and arithmetic inside a function call.
 */
#pragma once

#include "core/base/host.h"

constexpr size_t MAX_FORMULA_SIZE = 100 << 10;
constexpr int MAX_NESTING = 100;

typedef enum AstKind {
    AST_NAME,
    AST_NUMBER,
    AST_STRING,
    AST_DOT,
    AST_ELEMENT, /* of the array `text`, at the subscript `number` */
    AST_CALL,    /* Python's list is a call of c() */
    AST_GROUP,
    AST_NEGATION,
    AST_NOT,
    AST_POWER,
    AST_CHAIN, /* operands of equal precedence, as a list that limits the tree's depth */
} AstKind;

typedef struct AstNode {
    AstKind kind;
    const char *formula;
    size_t offset;
    const char *text; /* a name, a function's name, or a literal */
    double number;
    struct AstNode *first_child; /* the first operand or argument */
    struct AstNode *next_sibling;
    char operator_symbol; /* in a chain, the operator before this operand */
    size_t operator_offset;
    const char *keyword; /* of a named argument, otherwise null */
} AstNode;

/* Raises an error if `formula` has more than MAX_FORMULA_SIZE bytes. */
void check_formula_size(const char *formula);
/*
 * Parses `formula` and returns its response, whose next sibling is the right-hand side. A time zone
 * is the sibling after that, with the offset of its "@".
 */
AstNode *parse_formula(const char *formula);
/* Parses all of `expression` as a `disjunction`. Raises an error for invalid syntax. */
AstNode *parse_expression(const char *expression);

/* Returns whether `node` is a call of `function`, whose name must be in lower case. */
bool is_call_of(const AstNode *node, const char *function);
/* Returns whether `node` is a chain whose first operator is `symbol`. */
bool is_chain_of(const AstNode *node, char symbol);
/* Returns whether `node` is a chain of comparisons or logical operators, or a logical negation. */
bool is_logical_node(const AstNode *node);

/* Returns whether `name` can be written without quotes. */
bool is_plain_name(const char *name);
/* Returns `text` enclosed in `quote`, which is doubled inside it. */
char *quote_text(const char *text, char quote);

/* As RAISE_ERROR, with the position of `node`, which is an AstNode or a Token. */
#define RAISE_ERROR_AT(node, kind, ...)                                                            \
    RAISE_ERROR(kind, .formula = (node)->formula, .offset = (node)->offset, __VA_ARGS__)
