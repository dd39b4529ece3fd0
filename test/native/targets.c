#include "native/targets.h"

#include <ctype.h>
#include <endian.h>
#include <float.h>
#include <string.h>

#include "core/covariance/exponential.h"
#include "core/estimators/ols/ols.h"
#include "formula/levels/layout.h"
#include "formula/terms/deparse.h"
#include "native/arena.h"
#include "native/random_bits.h"
#include "native/sample_fits.h"
#include "native/samples.h"
#include "native/uses.h"

constexpr int FIT_ROWS = 24;

static bool accepted;

static void expect_round_trip(Bytes written, ByteReader input) {
    accepted = true;
    /* Optional sections, which come last, are dropped. */
    expect(written.size <= byte_reader_get_remaining_size(&input) &&
               (written.size == byte_reader_get_remaining_size(&input) ||
                islower(input.cursor[written.size])) &&
               memcmp(written.data, input.cursor, written.size) == 0,
           "the serialized value differs from the input");
}

static void run_stats(ByteReader input, uint32_t option_bits) {
    const Stats *stats = stored_stats_read(input);
    expect_round_trip(stats_round_trip(stats), input);
    use_stats(stats_upgrade(stats), option_bits);
}

static void run_model(ByteReader input, uint32_t) {
    StoredModel stored = stored_model_read(input);
    Bytes written = {};
    stored_model_write(stored, &written);
    expect_round_trip(written, input);
    use_model(model_assemble(stored));
}

/* Returns `input` as a string, or nullptr if it is not valid text, which the server rejects. */
static char *read_text(ByteReader input) {
    size_t size = byte_reader_get_remaining_size(&input);
    return host_is_utf8(input.cursor, size) ? memcpy(NEW(char, size + 1), input.cursor, size)
                                            : nullptr;
}

static void run_fit_formula(const char *text, uint32_t option_bits) {
    int row_count = draw_index(&option_bits, 4) == 0 ? draw_index(&option_bits, 8) : FIT_ROWS;
    Model *model = fit_sample_rows((SampleFit){text, draw_fit_options(option_bits)}, row_count);
    if (model != nullptr)
        use_model(model);
}

static void run_plain_formula(const char *text, uint32_t option_bits) {
    SampleParameters parameters = {};
    Formula *formula = formula_create_with_parameters(text, create_sample_columns(), &parameters);
    accepted = true;
    if (parameters.count > 0) {
        static const double values[] = {0, 1, 2, 2.5, -1e15, 1e308, DBL_TRUE_MIN, NAN};
        for (int i = 0; i < parameters.count; i++)
            parameters.items[i].value = values[(option_bits >> (3 * i % 30)) % COUNT_OF(values)];
        RUN_EXPECTING_SUCCESS(
            formula_create_with_parameters(text, create_sample_columns(), &parameters));
        formula = formula_create_with_parameters(text, create_sample_columns(), &parameters);
    }
    formula_deparse(formula);
    /* Reading a stored formula parses each variable's deparsed source, which must succeed. */
    StatsDescriptor descriptor =
        level_dictionary_get_descriptor(level_dictionary_create(formula), 0);
    RUN_EXPECTING_SUCCESS(encoder_create(level_dictionary_read(descriptor)->formula,
                                         create_sample_columns(), nullptr, 1));
    if (descriptor.column_count > MAX_FITTED_COLUMNS || formula->term_count > MAX_FITTED_COLUMNS)
        return;
    for (int v = 0; v < formula->variable_count; v++)
        if (!formula->variables[v].is_category)
            variable_to_sql(formula, v, &SAMPLE_SQL_WRITER);
    const Stats *stats = compute_sample_stats(formula, 0, option_bits % 2 != 0);
    stats_round_trip(stats);
    if (option_bits % 8 < 2)
        use_stats(stats, option_bits / 8);
}

static void run_formula(ByteReader input, uint32_t option_bits) {
    const char *text = read_text(input);
    if (text == nullptr)
        return;
    formula_pin_time_zone(text);
    /* A formula is accepted if it is valid with the default options. */
    if (strchr(text, '|') != nullptr) {
        fit_plan_create(text, SAMPLE_FITS[0].options, create_sample_columns(), false);
        accepted = true;
    }
    if (accepted || option_bits >> 30 == 0)
        RUN_IGNORING_ERRORS(run_fit_formula(text, option_bits));
    run_plain_formula(text, option_bits);
}

/* Each line of the input is a contrast, and together they are the constraints of a fit. */
static void run_contrast(ByteReader input, uint32_t option_bits) {
    static const char *const FORMULAS[] = {
        "y ~ poly(a, 2) + b * g + log(b):flag + `größe x` + features[1] + zero",
        "y ~ 0 + g + a * b + I(a + b) + features"};
    char *text = read_text(input);
    if (text == nullptr)
        return;
    const char **lines = NEW(const char *, strlen(text) + 1);
    int line_count = 0;
    while (text != nullptr)
        lines[line_count++] = strsep(&text, "\n");
    for (size_t f = 0; f < COUNT_OF(FORMULAS); f++) {
        const Design *design = design_create_from_stats(
            compute_sample_stats(formula_create(FORMULAS[f], create_sample_columns()), 0, false),
            true);
        Model *volatile model = ols_fit(design, nullptr);
        RUN_IGNORING_ERRORS(model =
                                fit_with_equations(design, lines, line_count, option_bits % 4 == 0);
                            accepted = true; use_model(model));
        for (volatile int i = 0; i < line_count; i++)
            RUN_IGNORING_ERRORS(use_contrast(model, lines[i]); accepted = true);
    }
}

static void emit_stats_seed(SeedSink *sink, const Stats *stats) {
    Bytes seed = stats_round_trip(stats);
    sink(seed.data, seed.size);
}

static void generate_stats_seeds(SeedSink *sink) {
    for (const Stats **stats = create_sample_statistics(); *stats != nullptr; stats++)
        emit_stats_seed(sink, *stats);
    for (const SampleFit *fit = SAMPLE_FITS; fit->formula != nullptr; fit++)
        emit_stats_seed(sink, fit_sample_rows(*fit, FIT_ROWS)->design->stats);
}

static void emit_model_seed(SeedSink *sink, const Model *model) {
    Bytes seed = check_model_round_trip(model);
    sink(seed.data, seed.size);
}

static void generate_model_seeds(SeedSink *sink) {
    for (const SampleFit *fit = SAMPLE_FITS; fit->formula != nullptr; fit++)
        emit_model_seed(sink, fit_sample_rows(*fit, FIT_ROWS));
    for (const Stats **stats = create_sample_statistics(); *stats != nullptr; stats++) {
        if ((*stats)->response_count > 1)
            continue;
        for (int kind = 0; kind < FUZZ_FIT_CONSTRAINED; kind++)
            emit_model_seed(sink, fit_with_method((FuzzFitMethod)kind, *stats, 0));
        /* These methods reject some of the statistics. */
        for (volatile int kind = FUZZ_FIT_CONSTRAINED; kind < FUZZ_FIT_METHOD_COUNT; kind++)
            RUN_IGNORING_ERRORS(
                emit_model_seed(sink, fit_with_method((FuzzFitMethod)kind, *stats,
                                                      host_hash(*stats, stats_get_size(*stats)))));
        /* The remaining seeds have synthetic fields: a seed need only be well-formed. */
        Model *model = fit_with_method(FUZZ_FIT_OLS, *stats, 0);
        model_set_exponential_covariance(model, &model->design->gram, 1);
        emit_model_seed(sink, model);
        model = fit_with_method(FUZZ_FIT_CLUSTERED, *stats, 0);
        model->unit_leverage_gram = model->covariance;
        emit_model_seed(sink, model);
        *model = (Model){.design = model->design,
                         .method = METHOD_QUANTILE,
                         .covariance_type = COVARIANCE_POWELL,
                         .status = model->status,
                         .coefficient_status = model->coefficient_status,
                         .coef = model->coef,
                         .tau = 0.5,
                         .covariance = model->covariance};
        emit_model_seed(sink, model);
    }
}

static void generate_formula_seeds(SeedSink *sink) {
    for (const char *const *formula = sample_formulas; *formula != nullptr; formula++)
        sink(*formula, strlen(*formula));
    for (const SampleFit *fit = SAMPLE_FITS; fit->formula != nullptr; fit++)
        sink(fit->formula, strlen(fit->formula));
}

static void generate_contrast_seeds(SeedSink *sink) {
    static const char *const SEEDS[] = {
        "2 * a - b / 4 + 1e-3",
        "-(a + +B) * 0.5 - (intercept)",
        "\"g=west\" - `g=süd` + 'b' + \"flag=unseen\"",
        "a^2 + log(b):flag - features[1]\n\"b:g=west\" - `größe x`",
        "a:b - I(a + b) + features[2]",
        "a + b = 1",
        "a == 2 * b\n\"g=west\" + \"g=süd\" = 0.5\n2 * a = 4 * b",
        "(intercept) = 3\n(a - a^2) / 3 = 1 - b",
    };
    for (size_t i = 0; i < COUNT_OF(SEEDS); i++)
        sink(SEEDS[i], strlen(SEEDS[i]));
}

static const struct Target {
    const char *name;
    void (*run)(ByteReader input, uint32_t option_bits);
    void (*generate_seeds)(SeedSink *sink);
} TARGETS[] = {
    {"stats", run_stats, generate_stats_seeds},
    {"model", run_model, generate_model_seeds},
    {"formula", run_formula, generate_formula_seeds},
    {"contrast", run_contrast, generate_contrast_seeds},
};

static const struct Target *target;

void target_select(const char *name, SeedSink *sink) {
    for (size_t i = 0; i < COUNT_OF(TARGETS); i++)
        if (strcmp(TARGETS[i].name, name) == 0)
            target = &TARGETS[i];
    expect(target != nullptr, "the target must be stats, model, formula or contrast");
    target->generate_seeds(sink);
    arena_free_all();
}

bool target_run(const uint8_t *data, size_t size) {
    uint32_t option_bits = host_hash(data, size);
    kernels = get_kernel_table(size % 2 == 0 ? KERNEL_BEST : KERNEL_PORTABLE);
    accepted = false;
    RUN_IGNORING_ERRORS(target->run(byte_reader_create((const char *)data, size), option_bits));
    arena_free_all();
    return accepted;
}

bool target_insert_boundary_value(uint8_t *data, size_t size, uint32_t random) {
    static const double boundary_values[] = {
        0,      DBL_TRUE_MIN, DBL_MIN, 1e-300, 1e-160, 1e-30, 1e-16, 0.5,     1,   2,
        0x1p31, 0x1p53,       0x1p63,  1e30,   1e160,  1e300, 1e304, DBL_MAX, NAN, INFINITY};
    uint64_t word;
    if (target->run == run_formula || target->run == run_contrast || size < sizeof word)
        return false;
    double number =
        boundary_values[(random >> 2) % COUNT_OF(boundary_values)] * ((random & 1) != 0 ? -1 : 1);
    memcpy(&word, &number, sizeof word);
    word = htobe64(word);
    /*
     * The sums are at the end of the input, so align the offset from the end. A model's
     * coefficients are unaligned.
     */
    size_t offset_from_end = (random >> 10) % (size - sizeof word + 1);
    if ((random & 2) != 0 || target->run == run_stats)
        offset_from_end -= offset_from_end % sizeof word;
    memcpy(data + size - sizeof word - offset_from_end, &word, sizeof word);
    return true;
}
