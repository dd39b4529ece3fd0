#include "formula/fit/plan.h"

#include "formula/fit/instruments.h"

static void parse_option_groupings(const FitPlan *plan, const char *text, GroupingList *groupings) {
    if (text != nullptr)
        parse_groupings(text, &plan->columns, groupings);
}

/* Returns the column that `text`, the value of `option`, names, or NO_INDEX if it is nullptr. */
static int find_number_column(const FitPlan *plan, const char *option, const char *text) {
    if (text == nullptr)
        return NO_INDEX;
    GroupingList groupings = {};
    parse_groupings(text, &plan->columns, &groupings);
    if (groupings.count > 1 || groupings.items[0].column_count > 1)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("the option \"%s\" takes one column, found \"%s\"",
                                             option, text),
                    .hint = "Compute it as a column of a subquery.");
    int index = groupings.items[0].columns[0];
    const Column *column = &plan->columns.items[index];
    if (column->kind != COLUMN_NUMBER && column->kind != COLUMN_BOOLEAN)
        RAISE_ERROR(ERROR_TYPE_MISMATCH,
                    .message = format_string("the option \"%s\" needs a number or a time, and "
                                             "column \"%s\" has type %s",
                                             option, column->name, column->type_name),
                    .hint = column->hint);
    return index;
}

static void reserve_groupings(Column *columns, GroupingList groupings) {
    for (int i = 0; i < groupings.count; i++)
        for (int c = 0; c < groupings.items[i].column_count; c++)
            columns[groupings.items[i].columns[c]].is_reserved = true;
}

/* Keeps the columns that have another use out of the term ".". */
static void reserve_columns(FitPlan *plan, const bool *is_named, int weights, int time) {
    Column *columns = NEW(Column, plan->columns.count);
    for (int i = 0; i < plan->columns.count; i++) {
        columns[i] = plan->columns.items[i];
        columns[i].is_reserved = is_named[i] || i == weights || i == time;
    }
    reserve_groupings(columns, plan->clusters);
    reserve_groupings(columns, plan->unit);
    plan->columns.items = columns;
}

static Formula *create_part(const FitPlan *plan, const char *text) {
    return formula_create_with_parameters(text, &plan->columns, &(SampleParameters){});
}

[[noreturn]] static void raise_unsupported(const char *message, const char *hint) {
    RAISE_ERROR(ERROR_UNSUPPORTED, .message = message, .hint = hint);
}

/* Each of these would need an approximation, or has no accepted definition. */
static void check_combination(const FitPlan *plan) {
    const CovarianceInfo *covariance = get_covariance_info(plan->options.covariance_type);
    bool is_jackknife = plan->options.covariance_type == COVARIANCE_JACKKNIFE;
    const char *name = is_jackknife ? "CR3" : covariance->name;
    const char *alternative =
        is_jackknife ? "Use \"vcov\": \"cluster\"." : "Use \"vcov\": \"HC1\".";
    bool has_link = method_has_link(plan->options.method);
    if (plan->term_roles != nullptr && has_link)
        raise_unsupported(format_string("a %s model cannot have instruments",
                                        get_method_info(plan->options.method)->name),
                          "Leave out \"family\" to fit a linear model by two-stage least squares.");
    if (plan->term_roles != nullptr && (is_jackknife || covariance->leverage_exponent > 0))
        raise_unsupported(format_string("%s is not available with instruments", name), alternative);
    if (is_jackknife && has_link)
        raise_unsupported("CR3 is available only for least squares", alternative);
    if (is_jackknife && plan->clusters.count > 1)
        raise_unsupported(
            format_string("CR3 takes one cluster column, found %d", plan->clusters.count),
            alternative);
    if (covariance->leverage_exponent > 0 && plan->effects.count > 1)
        raise_unsupported(
            format_string("%s takes at most one fixed effect, found %d", name, plan->effects.count),
            "Move the smaller effects to the terms, each as a factor(), or use "
            "\"vcov\": \"HC1\".");
    if (plan->clusters.count > MAX_CLUSTER_KEYS || plan->unit.count > 1)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = plan->unit.count > 1
                                   ? format_string("expected 1 unit, found %d", plan->unit.count)
                                   : format_string("expected at most %d clusters, found %d",
                                                   MAX_CLUSTER_KEYS, plan->clusters.count),
                    .hint = "To group by the combinations of columns, write them as a^b.");
}

static int add_input(const FitPlan *plan, int column, bool needs_label) {
    return column == NO_INDEX ? NO_INDEX
                              : encoder_add_input(plan->encoder, column,
                                                  plan->columns.items[column].type, needs_label);
}

static void add_grouping_inputs(const FitPlan *plan, GroupingList groupings) {
    for (int i = 0; i < groupings.count; i++)
        for (int c = 0; c < groupings.items[i].column_count; c++)
            add_input(plan, groupings.items[i].columns[c], true);
}

static void assign_slots(FitPlan *plan) {
    const InputList *inputs = &plan->encoder->inputs;
    plan->slots = NEW(InputSlot, inputs->count);
    plan->number_inputs = NEW(int, inputs->count);
    plan->key_inputs = NEW(int, inputs->count);
    plan->key_index_by_column = NEW(int, plan->columns.count);
    for (int i = 0; i < inputs->count; i++) {
        InputSlot *slot = &plan->slots[i];
        *slot = (InputSlot){NO_INDEX, NO_INDEX};
        if (inputs->needs_label[i]) {
            slot->key_index = plan->key_index_by_column[inputs->columns[i]] = plan->key_count++;
            plan->key_inputs[slot->key_index] = i;
        }
        if (!inputs->needs_label[i] || i == plan->weight_input || i == plan->time_input)
            plan->number_inputs[slot->number_index = plan->number_count++] = i;
    }
    plan->key_buffer = NEW(uint32_t, plan->key_count * plan->encoder->capacity);
}

FitPlan *fit_plan_create(const char *text, FitOptions options, const ColumnList *columns,
                         bool is_batched) {
    FormulaParts parts = split_formula(text, columns);
    FitPlan *plan = NEW(FitPlan, 1);
    *plan = (FitPlan){.text = parts.text,
                      .options = options,
                      .flags = (options.weights != nullptr ? STATS_WEIGHTED : 0) |
                               (options.has_frequency_weights ? STATS_FREQUENCY : 0),
                      .columns = *columns,
                      .all_terms = parts.all_terms,
                      .effects = parts.effects};
    for (int i = 0; i < options.cluster_count; i++)
        parse_option_groupings(plan, options.clusters[i], &plan->clusters);
    parse_option_groupings(plan, options.unit, &plan->unit);
    int weights = find_number_column(plan, "weights", options.weights);
    int time = find_number_column(plan, "time", options.time);
    reserve_columns(plan, parts.is_named, weights, time);

    Formula *formula = plan->formula =
        formula_create_with_parameters(parts.all_terms, &plan->columns, &plan->parameters);
    formula->text = parts.text;
    if (parts.endogenous != nullptr)
        plan->term_roles = find_term_roles(formula, create_part(plan, parts.exogenous),
                                           create_part(plan, parts.endogenous),
                                           create_part(plan, parts.instruments));
    check_combination(plan);
    if (plan->term_roles != nullptr)
        plan->options.method = METHOD_TWO_STAGE;
    plan->keeps_rows = plan->effects.count > 0 || plan->parameters.count > 0 ||
                       method_has_link(options.method) ||
                       options.covariance_type != COVARIANCE_CLASSICAL;

    plan->encoder = encoder_create(formula, &plan->columns, nullptr,
                                   is_batched ? formula_choose_batch_capacity(formula) : 1);
    for (int v = 0; v < formula->variable_count; v++)
        plan->can_skip_rows |= formula->variables[v].is_category &&
                               parse_expression(formula->variables[v].source)->kind != AST_NAME &&
                               variable_compile(&formula->variables[v], &plan->encoder->columns,
                                                &plan->encoder->inputs)
                                       .role == ROLE_BINS;
    plan->weight_input = add_input(plan, weights, false);
    plan->time_input = add_input(plan, time, false);
    add_grouping_inputs(plan, plan->effects);
    add_grouping_inputs(plan, plan->clusters);
    add_grouping_inputs(plan, plan->unit);
    assign_slots(plan);
    return plan;
}
