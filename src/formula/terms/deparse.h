/* Converts an expanded formula back to text. */
#pragma once

#include "formula/terms/formula.h"

typedef enum TermStyle {
    STYLE_NAME,    /* "poly(x, 2):g", as reports name it */
    STYLE_WRITTEN, /* "poly(x, 2):factor(g)", as a user can write it */
    STYLE_SOURCE,  /* the same, with the constants that the data or the session supplied */
} TermStyle;

/* Appends `term` of `formula` to `out`, in `style`. */
void formula_print_term(const Formula *formula, const FormulaTerm *term, TermStyle style,
                        Bytes *out);
/* Returns the response of `formula` less its offsets, such as "y - offset(x)". */
const char *formula_get_net_response_name(const Formula *formula);
/* Returns the text of `formula` with every term expanded, in STYLE_SOURCE. */
const char *formula_deparse(const Formula *formula);
