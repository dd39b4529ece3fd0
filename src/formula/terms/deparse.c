#include "formula/terms/deparse.h"

#include <stdlib.h>
#include <string.h>

/* Returns the expression of `variable`. Its name may lack quotes, or have added parentheses. */
static const char *get_expression_text(const FormulaVariable *variable, TermStyle style) {
    bool is_as_written =
        variable->source[0] == '"' || strstr(variable->name, variable->source) != nullptr;
    return style == STYLE_SOURCE || is_as_written ? variable->source : variable->name;
}

static void print_level(const char *label, Bytes *out) {
    double number = strtod(label, nullptr);
    bool is_number = isfinite(number) && strcmp(label, format_number(number + 0.0)) == 0;
    bytes_put_text(out, is_number ? label : quote_text(label, '\''));
}

/* Appends the call of i() for `category`. `multiplier` may be null. */
static void print_indicators(const FormulaVariable *category, const FormulaVariable *multiplier,
                             TermStyle style, Bytes *out) {
    bytes_printf(out, "i(%s", get_expression_text(category, style));
    if (multiplier != nullptr)
        bytes_printf(out, ", %s", get_expression_text(multiplier, style));
    for (int i = 0; i < category->omitted_count; i++) {
        bytes_put_text(out, i > 0 ? ", " : category->omitted_count > 1 ? ", ref = c(" : ", ref = ");
        print_level(category->omitted_levels[i], out);
    }
    bytes_put_text(out, category->omitted_count > 1 ? "))" : ")");
}

/* Returns whether `variable` can be the second argument of i(). */
static bool is_multiplier(const FormulaVariable *variable) {
    return variable->is_category ? variable->has_fixed_coding && variable->omitted_count == 0
                                 : variable->degree + variable->basis_size == 0;
}

/* Sets multipliers[k] to the index in `term` of the variable that i() has beside k, or to -1. */
static void pair_multipliers(const Formula *formula, const FormulaTerm *term, int *multipliers,
                             bool *is_paired) {
    for (int k = 0; k < term->variable_count; k++) {
        multipliers[k] = -1;
        bool needs_multiplier =
            formula->variables[term->variables[k]].has_fixed_coding && !is_paired[k];
        for (int j = 0; j < term->variable_count && needs_multiplier && multipliers[k] < 0; j++) {
            if (j != k && !is_paired[j] && (j > k || multipliers[j] < 0) &&
                is_multiplier(&formula->variables[term->variables[j]])) {
                multipliers[k] = j;
                is_paired[j] = true;
            }
        }
    }
}

void formula_print_term(const Formula *formula, const FormulaTerm *term, TermStyle style,
                        Bytes *out) {
    int multipliers[MAX_INTERACTION];
    bool is_paired[MAX_INTERACTION] = {};
    if (style != STYLE_NAME)
        pair_multipliers(formula, term, multipliers, is_paired);
    const char *separator = "";
    for (int k = 0; k < term->variable_count; k++) {
        const FormulaVariable *variable = &formula->variables[term->variables[k]];
        if (is_paired[k])
            continue;
        bytes_put_text(out, separator);
        separator = ":";
        if (variable->degree > 0)
            bytes_printf(out, "poly(%s, %d)", get_expression_text(variable, style),
                         variable->degree);
        else if (style == STYLE_NAME)
            bytes_put_text(out, variable->name);
        else if (variable->has_fixed_coding)
            print_indicators(variable,
                             multipliers[k] >= 0
                                 ? &formula->variables[term->variables[multipliers[k]]]
                                 : nullptr,
                             style, out);
        else
            bytes_printf(out, variable->is_category ? "factor(%s)" : "%s",
                         get_expression_text(variable, style));
    }
}

static void print_offsets(const Formula *formula, char sign, TermStyle style, Bytes *out) {
    for (int v = 0; v < formula->variable_count; v++)
        if (formula->variables[v].is_offset)
            bytes_printf(out, " %c offset(%s)", sign,
                         get_expression_text(&formula->variables[v], style));
}

const char *formula_get_net_response_name(const Formula *formula) {
    Bytes out = {};
    bytes_put_text(&out, formula->variables[RESPONSE_VARIABLE].name);
    print_offsets(formula, '-', STYLE_WRITTEN, &out);
    return out.data;
}

const char *formula_deparse(const Formula *formula) {
    Bytes out = {};
    bytes_printf(&out, "%s ~ ", formula->variables[RESPONSE_VARIABLE].source);
    if (!formula->has_intercept || formula->term_count == 0)
        bytes_put_text(&out, formula->has_intercept ? "1" : "0");
    for (int t = 0; t < formula->term_count; t++) {
        bytes_put_text(&out, t > 0 || !formula->has_intercept ? " + " : "");
        formula_print_term(formula, &formula->terms[t], STYLE_SOURCE, &out);
    }
    print_offsets(formula, '+', STYLE_SOURCE, &out);
    return out.data;
}
