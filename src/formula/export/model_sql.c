#include "formula/export/model_sql.h"

#include "core/model/estimability.h"
#include "formula/export/sql_polynomial.h"

constexpr int MAX_EXPORTED_LEVELS = 100'000;

typedef struct Export {
    Model *model;
    const SqlWriter *writer;
    SqlVariables variables;
    Bytes conditions; /* under which there is a prediction, joined by AND */
} Export;

static void add_condition(Export *export, const char *condition) {
    bytes_printf(&export->conditions, "%s%s", export->conditions.size > 0 ? "\n  AND " : "",
                 condition);
    check_export_size(export->conditions.size);
}

/* A NULL input gives no prediction, even in a branch of ifelse() that is not taken. */
static void require_inputs(Export *export) {
    const Formula *formula = export->variables.levels->formula;
    Dictionary *names = dictionary_create(export->model);
    for (int v = 0; v < formula->variable_count; v++) {
        if (!export->variables.items[v].is_required ||
            parse_expression(formula->variables[v].source)->kind == AST_NAME)
            continue;
        ColumnList columns = formula_list_columns(formula, v, 1);
        for (const Column *column = columns.items; column < columns.items + columns.count;
             column++) {
            int name_count = names->count;
            if (dictionary_intern(names, column->name, strlen(column->name)) == name_count)
                add_condition(
                    export, format_string("%s IS NOT NULL",
                                          export->writer->get_column(export->writer->context,
                                                                     column->name, column->type)));
        }
    }
}

/* An interaction needs a combination of levels that the fit saw, unless a numeric factor is 0. */
static void require_seen_combination(Export *export, int term_index) {
    const SqlVariables *variables = &export->variables;
    const LevelDictionary *levels = variables->levels;
    const FormulaTerm *term = &levels->formula->terms[term_index];
    Lookup seen = {.keys = NEW(const char *, term->category_count + 1),
                   .entries = NEW(LookupEntry, level_dictionary_get_cell_count(levels)),
                   .defaults_to_zero = true};
    for (int i = 0; i < level_dictionary_get_cell_count(levels); i++) {
        if (levels->cells[i].term_index != term_index)
            continue;
        LookupEntry entry = {NEW(const char *, term->category_count + 1), 1};
        for (int k = 0; k < term->category_count; k++)
            entry.literals[k] = variables->level_literals[levels->cells[i].level_indexes[k]];
        seen.entries[seen.entry_count++] = entry;
    }
    double combination_count = 1;
    Bytes zero_tests = {};
    bytes_put_text(&zero_tests, "");
    for (int k = 0, key_count = 0; k < term->variable_count; k++) {
        const SqlVariable *variable = &variables->items[term->variables[k]];
        if (variable->key != nullptr) {
            seen.keys[key_count++] = variable->key;
            combination_count *= variable->level_count;
            continue;
        }
        int basis_size = levels->formula->variables[term->variables[k]].basis_size;
        for (int c = 0; c == 0 || c < basis_size; c++)
            bytes_printf(&zero_tests, " %s %s = %s", c == 0 ? "OR" : "AND", variable->values[c],
                         format_number(variable->origin));
    }
    if (seen.entry_count < combination_count)
        add_condition(export, format_string("(%s = 1%s)", format_lookup(seen), zero_tests.data));
}

static const char *format_polynomial(const Polynomial *polynomial, bool is_absolute) {
    SqlSum sum = {};
    polynomial_write(polynomial, is_absolute, &sum);
    return sql_sum_finish(&sum);
}

/*
 * As model_is_estimable, whose tolerance grows with a row's leverage. Here it is that of a typical
 * row, plus a part that grows with the magnitudes of the summands.
 */
static void require_estimable(Export *export) {
    constexpr double MARGIN = 16;
    const Design *design = export->model->design;
    const NullVector *vectors;
    int count = model_get_null_vectors(export->model, &vectors);
    for (const NullVector *vector = vectors; vector < vectors + count; vector++) {
        double norm = 0;
        for (int j = 0; j < design->coefficient_count; j++)
            if (design->columns[j] != NO_COLUMN)
                norm += fabs(vector->coefficients[design->columns[j]].hi) *
                        design_get_raw_norm(design, j);
        double tolerance = MARGIN * vector->error / sqrt(design_get_weight_sum(design).hi);
        const Polynomial *violation = polynomial_create(&export->variables, vector->coefficients);
        add_condition(export,
                      format_string("abs(%s) <= %.1e + %.1e * (%s)",
                                    format_polynomial(violation, false), tolerance,
                                    norm > 0 ? fmin(MARGIN * vector->error / norm, 1e-5) : 0,
                                    format_polynomial(violation, true)));
    }
}

/* Returns the SQL that looks up the level of `effect` in `values`. */
static const char *format_effect(const Export *export, const FixedEffect *effect,
                                 const double *values) {
    Lookup lookup = {.keys = NEW(const char *, effect->column_count + 1),
                     .entry_count = effect->level_count,
                     .entries = NEW(LookupEntry, effect->level_count)};
    for (int c = 0; c < effect->column_count; c++)
        lookup.keys[c] = format_level_key(export->writer, effect->columns[c].name,
                                          (ColumnType)effect->columns[c].type);
    ByteReader labels = effect->labels;
    for (int level = 0; level < effect->level_count; level++) {
        host_check_interrupts();
        LookupEntry entry = {NEW(const char *, effect->column_count + 1), values[level]};
        for (int c = 0; c < effect->column_count; c++)
            entry.literals[c] =
                format_level_literal(export->writer, byte_reader_read_string(&labels),
                                     (ColumnType)effect->columns[c].type);
        lookup.entries[level] = entry;
    }
    return format_lookup(lookup);
}

/* As fixed_effects_sum. */
static void add_fixed_effects(Export *export, SqlSum *predictor) {
    const FixedEffects *effects = export->model->effects;
    int64_t level_count = 0;
    for (int k = 0; k < effects->count; k++)
        level_count += effects->items[k].level_count;
    if (level_count > MAX_EXPORTED_LEVELS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the model is too large to export: its fixed effects "
                                             "have %lld levels, and the limit is %d",
                                             (long long)level_count, MAX_EXPORTED_LEVELS),
                    .hint = "Use linreg_predict, or store linreg_fixed_effects in a table.");
    for (int k = 0; k < effects->count; k++)
        sql_sum_add(predictor, 1,
                    format_effect(export, &effects->items[k], effects->items[k].estimates));
    if (effects->null_coef == nullptr)
        return;
    SqlSum violation = {};
    polynomial_write(polynomial_create(&export->variables, effects->null_coef), false, &violation);
    for (int k = 0; k < effects->count; k++)
        sql_sum_add(&violation, 1,
                    format_effect(export, &effects->items[k], effects->items[k].null_values));
    add_condition(export, format_string("abs(%s) <= %s", sql_sum_finish(&violation),
                                        format_number(NULL_VECTOR_TOLERANCE)));
}

static const char *format_linear_predictor(Export *export) {
    const Model *model = export->model;
    const Design *design = model->design;
    dd *coefficients = NEW(dd, design->gram.column_count);
    for (int j = 0; j < design->coefficient_count; j++)
        if (design->columns[j] != NO_COLUMN)
            coefficients[design->columns[j]] = model->coef[j];
    if (model->effects != nullptr)
        coefficients[CONSTANT_COLUMN] = model->effects->constant;
    Polynomial *polynomial = polynomial_create(&export->variables, coefficients);
    polynomial_complete_prediction(polynomial);
    SqlSum sum = {};
    polynomial_write(polynomial, false, &sum);
    if (model->effects != nullptr)
        add_fixed_effects(export, &sum);
    return format_string("nullif(nullif(nullif(\n    %s,\n  'NaN'), 'Infinity'), '-Infinity')",
                         sql_sum_finish(&sum));
}

/*
 * PostgreSQL 15 has no erfc. This is the midpoint rule with step h for its integral, with the
 * correction for the integrand's pole, which applies only within π/h (Hunter and Regan 1972). The
 * relative error is about exp(-π²/h²) = 1e-12.
 */
static const char *format_normal_distribution(const char *x) {
    constexpr double STEP = 0.6;
    constexpr int NODE_COUNT = 9;
    check_export_size((NODE_COUNT + 3) * strlen(x));
    SqlSum sum = {};
    for (int k = 0; k < NODE_COUNT; k++) {
        double node_square = squared((k + 0.5) * STEP);
        sql_sum_add(&sum, M_SQRT2 * STEP / M_PI * exp(-node_square),
                    format_string("(%s ^ 2 + %s) ^ -1", x, format_number(2 * node_square)));
    }
    const char *limit = format_number(2 * squared(M_PI / STEP));
    return format_string(
        "(coalesce(1 / (1 + exp(nullif(least(greatest(-%s * %s, -700), %s), %s))), 0)\n"
        "  - %s * exp(-least(%s ^ 2 / 2, 700)) * (%s))",
        format_number(M_SQRT2 * M_PI / STEP), x, limit, limit, x, x, sql_sum_finish(&sum));
}

/* SQL's exp raises an error out of range. Unlike least and greatest, these limits keep a NULL. */
static const char *format_inverse_link(Link link, const char *eta) {
    switch (link) {
    case LINK_LOGIT:
        return format_string("(1 / (1 + exp(-float8smaller(float8larger(%s, -700), 700))))", eta);
    case LINK_PROBIT:
        return format_normal_distribution(eta);
    case LINK_LOG:
        return format_string("exp(nullif(float8smaller(float8larger(%s, -700), 709.78), 709.78))",
                             eta);
    default:
        return eta;
    }
}

const char *model_to_sql(Model *model, const SqlWriter *writer) {
    if (!model_has_estimates(model))
        return "NULL::float8";
    Export export = {model, writer, sql_variables_create(model, writer), {}};
    const LevelDictionary *levels = export.variables.levels;
    if (levels != nullptr)
        require_inputs(&export);
    /* A penalty determines the coefficient of a combination without rows: it is 0. */
    for (int t = 0; levels != nullptr && t < levels->formula->term_count && model->lambda == 0; t++)
        if (export.variables.required_terms[t] && levels->formula->terms[t].variable_count > 1 &&
            levels->formula->terms[t].category_count > 0)
            require_seen_combination(&export, t);
    if (model->effects == nullptr && model->status != FIT_OK)
        require_estimable(&export);
    const char *mean =
        format_inverse_link(get_method_info(model->method)->link, format_linear_predictor(&export));
    check_export_size(export.conditions.size + strlen(mean));
    return export.conditions.size == 0
               ? mean
               : format_string("CASE WHEN %s\nTHEN %s END", export.conditions.data, mean);
}
