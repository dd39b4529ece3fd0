#include "formula/terms/formula.h"

#include <string.h>

#include "formula/terms/expression.h"

static void sort_terms_by_order(Formula *formula) {
    FormulaTerm *sorted = NEW(FormulaTerm, formula->term_count);
    int sorted_count = 0;
    for (int order = 1; sorted_count < formula->term_count; order++)
        for (int t = 0; t < formula->term_count; t++)
            if (formula->terms[t].variable_count == order)
                sorted[sorted_count++] = formula->terms[t];
    formula->terms = sorted;
}

constexpr int NO_SUCH_TERM = -2;

/* Returns the index of `term` without its variable at `index`, CONSTANT_TERM or NO_SUCH_TERM. */
static int find_lower_term(const Formula *formula, const Dictionary *terms, const FormulaTerm *term,
                           int index) {
    if (term->variable_count == 1)
        return formula->has_intercept || formula->has_category_term ? CONSTANT_TERM : NO_SUCH_TERM;
    int variables[MAX_INTERACTION];
    for (int k = 0; k < term->variable_count - 1; k++)
        variables[k] = term->variables[k + (k >= index)];
    int found = dictionary_find(terms, variables, sizeof(int) * (size_t)(term->variable_count - 1));
    return found == NOT_FOUND ? NO_SUCH_TERM : found;
}

/*
 * Powers and products of a variable that is far from zero are nearly collinear. Shifting it changes
 * only the parameterization, provided that the formula has every lower-order term.
 */
static void choose_shifted_variables(Formula *formula) {
    bool has_candidate = false;
    for (int v = 0; v < formula->variable_count; v++)
        formula->variables[v].is_shifted = false;
    for (const FormulaTerm *term = formula->terms; term < formula->terms + formula->term_count;
         term++) {
        for (int k = 0; k < term->variable_count; k++) {
            FormulaVariable *variable = &formula->variables[term->variables[k]];
            variable->is_shifted |=
                !variable->is_category && variable->basis_size == 0 &&
                term->variables[k] != RESPONSE_VARIABLE &&
                (variable->degree > 1 || term->variable_count - term->category_count > 1);
            has_candidate |= variable->is_shifted;
        }
    }
    if (!has_candidate)
        return;

    Dictionary *terms = dictionary_create(formula->terms);
    for (int t = 0; t < formula->term_count; t++)
        require_valid(dictionary_intern(terms, formula->terms[t].variables,
                                        sizeof(int) * (size_t)formula->terms[t].variable_count) ==
                          t,
                      "expected distinct terms, found a duplicate");
    for (FormulaTerm *term = formula->terms; term < formula->terms + formula->term_count; term++) {
        term->lower_terms = NEW(int, term->variable_count);
        for (int k = 0; k < term->variable_count; k++) {
            term->lower_terms[k] = find_lower_term(formula, terms, term, k);
            formula->variables[term->variables[k]].is_shifted &=
                term->lower_terms[k] != NO_SUCH_TERM;
        }
    }
    dictionary_free(terms);
    for (FormulaTerm *term = formula->terms; term < formula->terms + formula->term_count; term++) {
        bool is_shifted = false;
        for (int k = 0; k < term->variable_count; k++)
            is_shifted |= formula->variables[term->variables[k]].is_shifted;
        term->lower_terms = is_shifted ? term->lower_terms : nullptr;
        formula->has_origins |= is_shifted;
    }
}

void formula_finish(Formula *formula) {
    sort_terms_by_order(formula);
    formula->dense_column_count = FIRST_PREDICTOR_COLUMN;
    formula->offset_count = 0;
    for (int v = 0; v < formula->variable_count; v++)
        formula->offset_count += formula->variables[v].is_offset;
    int min_column_count = 0;
    for (int t = 0; t < formula->term_count; t++) {
        FormulaTerm *term = &formula->terms[t];
        term->category_count = 0;
        term->component_count = 1;
        for (int k = 0; k < term->variable_count; k++) {
            const FormulaVariable *variable = &formula->variables[term->variables[k]];
            term->category_count += variable->is_category;
            term->component_count *= variable_get_component_count(variable);
            check_column_limits(1, min_column_count + term->component_count);
        }
        min_column_count += term->component_count;
        term->first_column = formula->dense_column_count;
        if (term->category_count == 0)
            formula->dense_column_count += term->component_count;
        formula->has_categories |= term->category_count > 0;
        formula->has_category_term |= term->category_count == term->variable_count &&
                                      term->variable_count == 1 &&
                                      !formula->variables[term->variables[0]].has_fixed_coding;
    }
    choose_shifted_variables(formula);
}

Program variable_compile(const FormulaVariable *variable, const ColumnList *columns,
                         InputList *inputs) {
    Program program =
        expression_compile(parse_expression(variable->source),
                           &(ExpressionContext){.columns = columns, .is_stored = true}, inputs);
    int component_count = variable->basis_size > 0 ? variable->basis_size : 1;
    if (program.component_count != component_count ||
        (program.role == ROLE_BINS && !variable->is_category))
        raise_corrupt_value(format_string("expected %d numeric columns, found the expression %s",
                                          component_count, program.name));
    return program;
}

typedef enum StoredVariableKind {
    STORED_NUMBER,
    STORED_CATEGORY,
    STORED_CATEGORY_WITH_REFERENCE,
    STORED_CATEGORY_WITH_FIXED_CODING,
    STORED_SPLINE,
    STORED_HARMONICS,
    STORED_OFFSET,
} StoredVariableKind;

static StoredVariableKind get_stored_kind(const FormulaVariable *variable) {
    if (variable->has_fixed_coding)
        return STORED_CATEGORY_WITH_FIXED_CODING;
    if (variable->is_category)
        return variable->reference_level != nullptr ? STORED_CATEGORY_WITH_REFERENCE
                                                    : STORED_CATEGORY;
    if (variable->basis_size > 0)
        return variable->has_harmonics ? STORED_HARMONICS : STORED_SPLINE;
    return variable->is_offset ? STORED_OFFSET : STORED_NUMBER;
}

void variable_write(const FormulaVariable *variable, Bytes *out) {
    bytes_put_string(out, variable->source);
    bytes_put_string(out, variable->name);
    bytes_put_u8(out, get_stored_kind(variable));
    bytes_put_u8(out, (unsigned)(variable->degree + variable->basis_size));
    if (variable->reference_level != nullptr)
        bytes_put_string(out, variable->reference_level);
    if (variable->has_fixed_coding)
        bytes_put_u32(out, (uint32_t)variable->omitted_count);
    for (int i = 0; i < variable->omitted_count; i++)
        bytes_put_string(out, variable->omitted_levels[i]);
}

void formula_write(const Formula *formula, Bytes *out) {
    bytes_put_u8(out, formula->has_intercept);
    bytes_put_u32(out, (uint32_t)formula->variable_count);
    for (int v = 0; v < formula->variable_count; v++)
        variable_write(&formula->variables[v], out);
    bytes_put_u32(out, (uint32_t)formula->term_count);
    for (int t = 0; t < formula->term_count; t++) {
        bytes_put_u8(out, (unsigned)formula->terms[t].variable_count);
        for (int k = 0; k < formula->terms[t].variable_count; k++)
            bytes_put_u32(out, (uint32_t)formula->terms[t].variables[k]);
    }
}

static FormulaVariable read_variable(ByteReader *in, bool is_response) {
    FormulaVariable variable = {};
    variable.source = byte_reader_read_string(in);
    variable.name = byte_reader_read_string(in);
    int kind = byte_reader_read_u8(in, is_response ? STORED_NUMBER : STORED_OFFSET);
    variable.is_category = kind >= STORED_CATEGORY && kind <= STORED_CATEGORY_WITH_FIXED_CODING;
    variable.is_offset = kind == STORED_OFFSET;
    variable.has_harmonics = kind == STORED_HARMONICS;
    if (kind == STORED_SPLINE || kind == STORED_HARMONICS) {
        variable.basis_size = byte_reader_read_u8(in, MAX_BASIS_SIZE);
        require_valid(variable.basis_size > 1, "expected a basis of at least 2 columns");
    } else {
        variable.degree =
            byte_reader_read_u8(in, is_response || kind != STORED_NUMBER ? 0 : MAX_DEGREE);
    }
    if (kind == STORED_CATEGORY_WITH_REFERENCE)
        variable.reference_level = byte_reader_read_string(in);
    if (kind == STORED_CATEGORY_WITH_FIXED_CODING) {
        variable.has_fixed_coding = true;
        variable.omitted_count = byte_reader_read_u32(in, MAX_PREDICTORS);
        variable.omitted_levels = NEW(const char *, variable.omitted_count);
        for (int i = 0; i < variable.omitted_count; i++)
            variable.omitted_levels[i] = byte_reader_read_string(in);
    }
    return variable;
}

static FormulaTerm read_term(ByteReader *in, const Formula *formula, int min_order) {
    FormulaTerm term = {.variable_count = byte_reader_read_u8(in, MAX_INTERACTION)};
    if (term.variable_count < min_order)
        raise_corrupt_value(format_string("expected a term of at least %d variables, found %d",
                                          min_order, term.variable_count));
    term.variables = NEW(int, term.variable_count);
    for (int k = 0; k < term.variable_count; k++) {
        term.variables[k] = byte_reader_read_u32(in, formula->variable_count - 1);
        require_valid(!formula->variables[term.variables[k]].is_offset,
                      "expected no offset in a term");
        if (k > 0 && term.variables[k] <= term.variables[k - 1])
            raise_corrupt_value(
                format_string("expected ascending variable indexes in a term, found %d after %d",
                              term.variables[k], term.variables[k - 1]));
    }
    return term;
}

Formula *formula_read(ByteReader *in, const char *text) {
    Formula *formula = NEW(Formula, 1);
    formula->text = text;
    formula->has_intercept = byte_reader_read_u8(in, 1) != 0;
    formula->variable_count = byte_reader_read_u32(in, 2 * MAX_PREDICTORS);
    require_valid(formula->variable_count > 0,
                  "expected a response in the formula, found no variable");
    formula->variables = NEW(FormulaVariable, formula->variable_count);
    for (int v = 0; v < formula->variable_count; v++)
        formula->variables[v] = read_variable(in, v == RESPONSE_VARIABLE);

    formula->term_count = byte_reader_read_u32(in, MAX_PREDICTORS);
    formula->terms = NEW(FormulaTerm, formula->term_count);
    for (int t = 0; t < formula->term_count; t++)
        formula->terms[t] =
            read_term(in, formula, t == 0 ? 1 : formula->terms[t - 1].variable_count);
    formula_finish(formula);
    return formula;
}
