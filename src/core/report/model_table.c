#include "core/report/model_table.h"

#include "core/report/report.h"

constexpr int MAX_PART_ROWS = 10'000;

/* Rows with distinct names, in order of first appearance. */
typedef struct TablePart {
    Dictionary *keys;
    TableCell **rows; /* by key: `line_count` lines of a cell for each column */
    int line_count;
    const char *default_text; /* optional: for a model that does not set its cell */
} TablePart;

typedef enum PartKind {
    PART_HEADING,
    PART_TERMS,
    PART_EFFECTS,
    PART_FIT,
    PART_KIND_COUNT,
} PartKind;

struct ModelTable {
    int column_count;
    int current_column;
    bool has_standard_errors;
    TablePart parts[PART_KIND_COUNT];
};

/* The rows of PART_FIT. One that is empty for every model is omitted. */
typedef enum FitRow {
    FIT_ROW_METHOD,
    FIT_ROW_COVARIANCE,
    FIT_ROW_STATUS,
    FIT_ROW_N,
    FIT_ROW_R2,
    FIT_ROW_WITHIN_R2,
    FIT_ROW_PSEUDO_R2,
    FIT_ROW_COUNT,
} FitRow;

static const char *const FIT_ROW_NAMES[FIT_ROW_COUNT] = {
    "Method",    "Standard errors",  "Status",          "n",
    "R-squared", "Within R-squared", "Pseudo R-squared"};

static const char *copy_text(const ModelTable *table, const char *text) {
    return memcpy(NEW_IN_CONTEXT_OF(table, char, strlen(text) + 1), text, strlen(text));
}

/* Returns the cell of the current model in the row `name` of part `kind`, which may be new. */
static TableCell *get_cell(ModelTable *table, PartKind kind, const char *name) {
    TablePart *part = &table->parts[kind];
    int row_count = part->keys->count;
    int index = dictionary_intern(part->keys, name, strlen(name));
    if (index == MAX_PART_ROWS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the table has more than %d terms", MAX_PART_ROWS),
                    .hint = "Pass fewer models.");
    if (index == row_count) {
        RESIZE(part->rows, part->keys->slot_count);
        part->rows[index] =
            NEW_IN_CONTEXT_OF(table, TableCell, part->line_count * table->column_count);
        part->rows[index]->text = part->keys->keys[index].data;
    }
    return &part->rows[index][table->current_column];
}

static void set_text(ModelTable *table, PartKind kind, const char *name, const char *text) {
    get_cell(table, kind, name)->text = copy_text(table, text);
}

ModelTable *model_table_create(int model_count) {
    if (model_count > MAX_TABLE_MODELS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("models has %d elements, and the limit is %d",
                                             model_count, MAX_TABLE_MODELS),
                    .hint = "For many models, select from linreg_coefficients instead.");
    ModelTable *table = NEW(ModelTable, 1);
    table->column_count = model_count + 1;
    for (PartKind kind = 0; kind < PART_KIND_COUNT; kind++)
        table->parts[kind] =
            (TablePart){dictionary_create(table), NEW(TableCell *, 1), kind == PART_TERMS ? 2 : 1,
                        kind == PART_EFFECTS ? "no" : nullptr};
    get_cell(table, PART_TERMS, "(intercept)");
    for (FitRow row = 0; row < FIT_ROW_COUNT; row++)
        get_cell(table, PART_FIT, FIT_ROW_NAMES[row]);
    return table;
}

/* Returns `value` with at least four significant digits. */
static const char *format_estimate(double value) {
    int magnitude = value == 0 ? 3 : (int)floor(log10(fabs(value)));
    if (magnitude < -4 || magnitude > 8)
        return format_string("%.3e", value);
    return format_string("%.*f", magnitude < 3 ? 3 - magnitude : 0, value);
}

static TableCell create_number_cell(const ModelTable *table, const char *text) {
    return (TableCell){.text = copy_text(table, text), .is_number = true};
}

static void add_coefficients(ModelTable *table, const Report *report) {
    for (int i = 0; i < report->coefficient_count; i++) {
        host_check_interrupts();
        const char *name = report->terms[i];
        TableCell *cell = get_cell(table, PART_TERMS, name);
        /* A column and a level can have the same name. Each gets a row. */
        for (int copy = 2; cell->text != nullptr; copy++)
            cell = get_cell(table, PART_TERMS, format_string("%s (%d)", name, copy));
        if (!isfinite(report->coef[i])) {
            cell->text = "NULL";
            continue;
        }
        *cell = create_number_cell(table, format_estimate(report->coef[i]));
        double p = report->p_value[i];
        cell->star_count = (p < 0.05) + (p < 0.01) + (p < 0.001);
        if (isfinite(report->std_err[i])) {
            cell[table->column_count] = create_number_cell(
                table, format_string("(%s)", format_estimate(report->std_err[i])));
            table->has_standard_errors = true;
        }
    }
}

static const char *describe_covariance(const Model *model) {
    Bytes text = {};
    bytes_put_text(&text, get_covariance_info(model->covariance_type)->name);
    const MetricList *metrics =
        model->supplement != nullptr ? &model->supplement->metrics : &(MetricList){};
    const char *separator = " by ";
    for (int i = 0; i < metrics->count; i++) {
        if (metrics->items[i].kind == METRIC_CLUSTERS && metrics->items[i].term[0] != '\0') {
            bytes_printf(&text, "%s%s", separator, metrics->items[i].term);
            separator = ", ";
        }
    }
    return text.data;
}

static void set_r2(ModelTable *table, FitRow row, double r2) {
    if (isfinite(r2))
        *get_cell(table, PART_FIT, FIT_ROW_NAMES[row]) =
            create_number_cell(table, r2 > -1000 ? format_string("%.4f", r2) : format_estimate(r2));
}

static void add_fit(ModelTable *table, const Model *model, const Report *report) {
    const MethodInfo *method = get_method_info(model->method);
    set_text(table, PART_FIT, FIT_ROW_NAMES[FIT_ROW_METHOD],
             method->has_tau ? format_string("%s %s", method->name, format_number(model->tau))
                             : method->name);
    if (get_covariance_info(model->covariance_type)->has_standard_errors)
        set_text(table, PART_FIT, FIT_ROW_NAMES[FIT_ROW_COVARIANCE], describe_covariance(model));
    if (model->status != FIT_OK)
        set_text(table, PART_FIT, FIT_ROW_NAMES[FIT_ROW_STATUS], report->status);
    set_text(table, PART_FIT, FIT_ROW_NAMES[FIT_ROW_N],
             format_string("%lld", (long long)report->row_count));
    if (method_has_link(model->method)) {
        set_r2(table, FIT_ROW_PSEUDO_R2, report->r2);
    } else if (design_has_flag(model->design, STATS_WITHIN)) {
        set_r2(table, FIT_ROW_WITHIN_R2, report->r2);
        if (model->supplement != nullptr)
            set_r2(table, FIT_ROW_R2,
                   metric_list_get(&model->supplement->metrics, METRIC_OVERALL_R2));
    } else {
        set_r2(table, FIT_ROW_R2, report->r2);
    }
}

void model_table_add(ModelTable *table, Model *model, const char *label) {
    Report report = model_create_report(model);
    table->current_column++;
    set_text(table, PART_HEADING, "",
             label != nullptr ? label : format_string("(%d)", table->current_column));
    set_text(table, PART_HEADING, "Response", report.response);
    add_coefficients(table, &report);
    for (int k = 0; model->effects != nullptr && k < model->effects->count; k++)
        set_text(table, PART_EFFECTS,
                 format_string("Fixed effects: %s", model->effects->items[k].name), "yes");
    if (model->effects == nullptr && design_has_flag(model->design, STATS_WITHIN))
        set_text(table, PART_EFFECTS, "Fixed effects", "yes");
    add_fit(table, model, &report);
}

/* Appends the lines of `part` that have a value to `table`. */
static void append_part(Table *table, const TablePart *part) {
    bool has_rule_above = table->row_count > 0;
    for (int i = 0; i < part->keys->count; i++) {
        for (int line = 0; line < part->line_count; line++) {
            TableCell *cells = part->rows[i] + (ptrdiff_t)line * table->column_count;
            bool has_value = false;
            for (int c = 1; c < table->column_count; c++) {
                has_value |= cells[c].text != nullptr;
                if (cells[c].text == nullptr)
                    cells[c].text = part->default_text;
            }
            if (has_value) {
                table->rows[table->row_count++] = (TableRow){has_rule_above, cells};
                has_rule_above = false;
            }
        }
    }
}

char *model_table_render(const ModelTable *table, TableFormat format) {
    int max_row_count = 0;
    for (PartKind kind = 0; kind < PART_KIND_COUNT; kind++)
        max_row_count += table->parts[kind].keys->count * table->parts[kind].line_count;
    Table grid = {.column_count = table->column_count, .rows = NEW(TableRow, max_row_count)};
    if (table->has_standard_errors)
        grid.note = "Standard errors in parentheses. * p < 0.05, ** p < 0.01, *** p < 0.001";
    for (PartKind kind = 0; kind < PART_KIND_COUNT; kind++)
        append_part(&grid, &table->parts[kind]);
    return table_render(&grid, format);
}
