/* Splits a formula into tokens. */
#pragma once

#include <stddef.h>

typedef enum TokenKind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_TEXT, TOKEN_SYMBOL } TokenKind;

/* The codes of symbols of several characters. They are letters, which are not symbols otherwise. */
enum : char {
    SYMBOL_LESS_EQUAL = 'l',
    SYMBOL_GREATER_EQUAL = 'g',
    SYMBOL_EQUAL = 'e',
    SYMBOL_NOT_EQUAL = 'n',
    SYMBOL_IN = 'i',
    SYMBOL_MODULO = 'm',
    SYMBOL_DOUBLE_COLON = 'c',
};

typedef struct Token {
    TokenKind kind;
    const char *formula;
    size_t offset;
    size_t end;
    char symbol;
    const char *text; /* without its quotes */
    double number;
} Token;

/* Returns the first token of `formula` that starts at or after the byte `offset`. */
Token read_token(const char *formula, size_t offset);
/* Returns the token after `token`. */
static inline Token read_next_token(Token token) {
    return read_token(token.formula, token.end);
}
/* Returns the first token of `formula` that is one of `symbols`, or else its TOKEN_END. */
Token find_symbol(const char *formula, const char *symbols);
/* Returns whether `token` is one of `symbols`, and if so replaces it with the next token. */
bool accept_symbol(Token *token, const char *symbols);
/* Returns the canonical spelling of the code `symbol`. */
const char *get_symbol_text(char symbol);
/* Returns whether `token` is a symbol whose code is one of the characters of `symbols`. */
bool is_symbol_in(Token token, const char *symbols);
/* Returns `token` for an error message: its source in quotes, or `end_text` for TOKEN_END. */
const char *describe_token(Token token, const char *end_text);
