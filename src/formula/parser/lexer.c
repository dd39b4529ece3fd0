#include "formula/parser/lexer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/bytes.h"
#include "formula/parser/ast.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Returns the bytes of whitespace at `cursor`. Accepts U+00A0, which is common in pasted text. */
static size_t get_space_length(const char *cursor) {
    if (cursor[0] == '\xc2' && cursor[1] == '\xa0')
        return 2;
    return *cursor == ' ' || (*cursor >= '\t' && *cursor <= '\r');
}

static bool is_name_start(const char *cursor) {
    char lower = (char)(*cursor | ' ');
    return (lower >= 'a' && lower <= 'z') || *cursor == '_' ||
           ((unsigned char)*cursor >= 0x80 && get_space_length(cursor) == 0);
}

static size_t get_name_length(const char *start) {
    if (!is_name_start(start))
        return 0;
    const char *cursor = start;
    while (is_name_start(cursor) || is_digit(*cursor) || *cursor == '.' || *cursor == '$')
        cursor++;
    return (size_t)(cursor - start);
}

bool is_plain_name(const char *name) {
    return name[0] != '\0' && name[get_name_length(name)] == '\0';
}

char *quote_text(const char *text, char quote) {
    Bytes quoted = {};
    bytes_put(&quoted, &quote, 1);
    for (const char *cursor = text; *cursor != '\0'; cursor++)
        bytes_put(&quoted, (char[]){*cursor, *cursor}, *cursor == quote ? 2 : 1);
    bytes_put(&quoted, &quote, 1);
    return quoted.data;
}

/* A doubled quote character is an escaped quote. */
static void read_quoted(Token *token) {
    const char *cursor = token->formula + token->offset;
    char quote = *cursor++;
    Bytes text = {};
    bytes_put_text(&text, "");
    for (; *cursor != quote || cursor[1] == quote; cursor++) {
        if (*cursor == '\0')
            RAISE_ERROR_AT(token, ERROR_SYNTAX, .message = "a quote in the formula is never closed",
                           .hint = format_string("Add the closing %c.", quote));
        cursor += *cursor == quote;
        bytes_put(&text, cursor, 1);
    }
    token->kind = quote == '\'' ? TOKEN_TEXT : TOKEN_NAME;
    token->text = text.data;
    token->end = (size_t)(cursor + 1 - token->formula);
}

static void read_number(Token *token) {
    char *end;
    token->kind = TOKEN_NUMBER;
    token->number = strtod(token->formula + token->offset, &end);
    token->end = (size_t)(end - token->formula);
    if (is_name_start(end))
        RAISE_ERROR_AT(token, ERROR_SYNTAX, .message = "a name in the formula starts with a digit",
                       .hint = "Put the name in double quotes, or write a product as I(2 * x).");
    if (isinf(token->number))
        RAISE_ERROR_AT(token, ERROR_SYNTAX, .message = "a number in the formula is too large",
                       .hint = "Use a number within the range of float8.");
}

/* The first spelling of a letter code is the canonical one. */
static const struct {
    const char *text;
    char symbol;
} LONG_SYMBOLS[] = {
    {"**", '^'},
    {"||", '|'},
    {"&&", '&'},
    {"<=", SYMBOL_LESS_EQUAL},
    {">=", SYMBOL_GREATER_EQUAL},
    {"==", SYMBOL_EQUAL},
    {"!=", SYMBOL_NOT_EQUAL},
    {"<>", SYMBOL_NOT_EQUAL},
    {"%in%", SYMBOL_IN},
    {"%%", SYMBOL_MODULO},
    {"::", SYMBOL_DOUBLE_COLON},
};

const char *get_symbol_text(char symbol) {
    for (size_t i = 0; i < COUNT_OF(LONG_SYMBOLS) && is_name_start((char[]){symbol, '\0'}); i++)
        if (LONG_SYMBOLS[i].symbol == symbol)
            return LONG_SYMBOLS[i].text;
    return format_string("%c", symbol);
}

static void read_symbol(Token *token) {
    const char *cursor = token->formula + token->offset;
    token->kind = TOKEN_SYMBOL;
    token->symbol = *cursor;
    token->end = token->offset + 1;
    for (size_t i = 0; i < COUNT_OF(LONG_SYMBOLS); i++) {
        size_t length = strlen(LONG_SYMBOLS[i].text);
        if (strncasecmp(cursor, LONG_SYMBOLS[i].text, length) == 0) {
            token->symbol = LONG_SYMBOLS[i].symbol;
            token->end = token->offset + length;
        }
    }
}

Token read_token(const char *formula, size_t offset) {
    while (get_space_length(formula + offset) > 0)
        offset += get_space_length(formula + offset);
    const char *cursor = formula + offset;
    Token token = {.formula = formula, .offset = offset, .end = offset};
    if (*cursor == '\0')
        return token;

    if (is_name_start(cursor)) {
        Bytes name = {};
        bytes_put(&name, cursor, get_name_length(cursor));
        token.kind = TOKEN_NAME;
        token.text = name.data;
        token.end += name.size;
    } else if (is_digit(*cursor) || (*cursor == '.' && is_digit(cursor[1]))) {
        read_number(&token);
    } else if (strchr("\"`'", *cursor) != nullptr) {
        read_quoted(&token);
    } else {
        read_symbol(&token);
    }
    return token;
}

bool is_symbol_in(Token token, const char *symbols) {
    return token.kind == TOKEN_SYMBOL && strchr(symbols, token.symbol) != nullptr;
}

Token find_symbol(const char *formula, const char *symbols) {
    Token token = read_token(formula, 0);
    while (token.kind != TOKEN_END && !is_symbol_in(token, symbols))
        token = read_next_token(token);
    return token;
}

bool accept_symbol(Token *token, const char *symbols) {
    bool is_match = is_symbol_in(*token, symbols);
    if (is_match)
        *token = read_next_token(*token);
    return is_match;
}

const char *describe_token(Token token, const char *end_text) {
    if (token.kind == TOKEN_END)
        return end_text;
    return format_string("\"%.*s\"", (int)(token.end - token.offset), token.formula + token.offset);
}
