/* The portable format of a model, as specified in docs/format.md. */
#include "core/base/host.h"
#include "core/model/model.h"

constexpr char SECTION_CONSTRAINTS = 'C';
constexpr char SECTION_DECAY = 'D';
constexpr char SECTION_ESTIMATES = 'E';
constexpr char SECTION_FIXED_EFFECTS = 'G';
constexpr char SECTION_SUPPLEMENT = 'S';

static size_t get_matrix_size(const Model *model) {
    size_t rank = (size_t)model_get_rank(model);
    return rank * rank;
}

static void write_optional_sections(const Model *model, Bytes *out) {
    if (model->effects != nullptr) {
        size_t section = section_begin(out, SECTION_FIXED_EFFECTS);
        fixed_effects_write(model->effects, model->design->gram.column_count, out);
        section_end(out, section);
    }
    if (model->supplement != nullptr) {
        size_t section = section_begin(out, SECTION_SUPPLEMENT);
        supplement_write(model->supplement, model->design->coefficient_count, out);
        section_end(out, section);
    }
}

void model_write(const Model *model, Bytes *out) {
    int coefficient_count = model->design->coefficient_count;
    bytes_put_u8(out, FORMAT_VERSION);
    if (model->constraints.count > 0) {
        size_t section = section_begin(out, SECTION_CONSTRAINTS);
        constraints_write(&model->constraints, model->design, out);
        section_end(out, section);
    }
    if (get_method_info(model->method)->has_decay) {
        size_t section = section_begin(out, SECTION_DECAY);
        bytes_put_words(out, &model->decay, sizeof(Decay) / sizeof(double));
        section_end(out, section);
    }
    size_t section = section_begin(out, SECTION_ESTIMATES);
    const uint8_t header[] = {
        model->design->has_intercept, model->method, model->covariance_type, model->status,
        (model->covariance != nullptr) + (model->unit_leverage_gram != nullptr)};
    const double parameters[] = {model->lambda, model->l1_ratio, model->tau, model->loss};
    bytes_put(out, header, sizeof header);
    bytes_put_words(out, parameters, COUNT_OF(parameters));
    const CovarianceInfo *info = get_covariance_info(model->covariance_type);
    bytes_put_words(out, info->has_clusters ? &model->cluster_count : &model->lag_count, 1);
    bytes_put_u32(out, (uint32_t)coefficient_count);
    bytes_put(out, model->coefficient_status, (size_t)coefficient_count);
    bytes_put_words(out, model->coef, 2 * (size_t)coefficient_count);
    if (model->covariance != nullptr)
        bytes_put_words(out, model->covariance, get_matrix_size(model));
    if (model->unit_leverage_gram != nullptr)
        bytes_put_words(out, model->unit_leverage_gram, get_matrix_size(model));
    section_end(out, section);
    write_optional_sections(model, out);
}

/* A version 1 fit is the estimates section without its header. */
static ByteReader find_estimates(ByteReader fit) {
    if (read_format_version(&fit) == 1)
        return fit;
    ByteReader estimates = section_find(sections_validate(fit, "CDEGS"), SECTION_ESTIMATES);
    require_valid(estimates.cursor != nullptr, "expected an estimates section, found none");
    return estimates;
}

bool model_peek_intercept(ByteReader fit) {
    ByteReader estimates = find_estimates(fit);
    return byte_reader_read_u8(&estimates, 1) != 0;
}

static double read_parameter(ByteReader *in, const char *name, double max_value) {
    double value;
    byte_reader_read_words(in, &value, 1);
    if (!(value >= 0 && value <= max_value))
        raise_corrupt_value(format_string("expected %s between 0 and %s, found %s", name,
                                          format_number(max_value), format_number(value)));
    return value;
}

static ByteReader find_optional_section(ByteReader fit, char tag) {
    return read_format_version(&fit) == 1 ? (ByteReader){} : section_find(fit, tag);
}

static void require_section_end(const ByteReader *in, const char *name) {
    if (in->cursor != in->end)
        raise_corrupt_value(format_string("expected the end of the %s, found %zu more bytes", name,
                                          byte_reader_get_remaining_size(in)));
}

static void read_optional_sections(ByteReader fit, Model *model) {
    const Design *design = model->design;
    ByteReader in = find_optional_section(fit, SECTION_FIXED_EFFECTS);
    if (in.cursor != nullptr) {
        require_valid(design_has_flag(design, STATS_WITHIN) && design->formula != nullptr,
                      "expected centered statistics of a formula in a model with fixed effects");
        model->effects = fixed_effects_read(&in, design->gram.column_count);
        require_section_end(&in, "fixed effects");
    }
    in = find_optional_section(fit, SECTION_CONSTRAINTS);
    if (in.cursor != nullptr) {
        require_valid(method_is_constrained(model->method),
                      "expected constraints only in a constrained model");
        model->constraints = constraints_read(&in, design);
        require_section_end(&in, "constraints");
    }
    in = find_optional_section(fit, SECTION_SUPPLEMENT);
    if (in.cursor != nullptr) {
        model->supplement = supplement_read(&in, design->coefficient_count);
        require_section_end(&in, "supplement");
    }
    const MethodInfo *method = get_method_info(model->method);
    if (in.cursor == nullptr && (method->is_instrumented || method_has_link(model->method)))
        raise_corrupt_value(
            format_string("expected a supplement in a %s model, found none", method->name));
}

static Decay read_decay(ByteReader fit) {
    ByteReader in = find_optional_section(fit, SECTION_DECAY);
    require_valid(in.cursor != nullptr && byte_reader_get_remaining_size(&in) == sizeof(Decay),
                  "expected a decay section of 3 numbers");
    Decay decay = {};
    decay.half_life = read_parameter(&in, "half_life", INFINITY);
    decay.effective_row_count = read_parameter(&in, "the effective row count", (double)MAX_ROWS);
    decay.residual_weight = read_parameter(&in, "the residual weight", (double)MAX_ROWS);
    return decay;
}

static void check_intercept(const Design *design, bool has_intercept) {
    if (has_intercept != design->has_intercept)
        raise_corrupt_value(design->has_intercept ? "expected an intercept, found none"
                                                  : "expected no intercept, found one");
}

static void check_coefficient(const Model *model, int i) {
    dd coef = model->coef[i];
    bool is_estimated = model->coefficient_status[i] == COEFFICIENT_ESTIMATED;
    if (is_estimated ? !isfinite(coef.hi + coef.lo) : coef.hi != 0 || coef.lo != 0)
        raise_corrupt_value(format_string("expected coefficient %d to be %s, found %s + %s", i,
                                          is_estimated ? "finite" : "0", format_number(coef.hi),
                                          format_number(coef.lo)));
    if (is_estimated && model->design->columns[i] == NO_COLUMN &&
        !method_is_penalized(model->method))
        raise_corrupt_value(
            format_string("expected no estimate for coefficient %d, which has no rows, found %s", i,
                          format_number(coef.hi)));
}

static void read_coefficients(ByteReader *in, Model *model) {
    const Design *design = model->design;
    int count = byte_reader_read_u32(in, INT32_MAX);
    if (count != design->coefficient_count)
        raise_corrupt_value(
            format_string("expected %d coefficients, as in the statistics, found %d",
                          design->coefficient_count, count));
    for (int i = 0; i < design->coefficient_count; i++)
        model->coefficient_status[i] = (CoefficientStatus)byte_reader_read_u8(
            in, model_has_estimates(model) ? COEFFICIENT_ESTIMATED : COEFFICIENT_UNDEFINED);
    check_intercept(design, model->coefficient_status[INTERCEPT_INDEX] != COEFFICIENT_EXCLUDED);

    byte_reader_read_words(in, model->coef, 2 * (size_t)design->coefficient_count);
    for (int i = 0; i < design->coefficient_count; i++)
        check_coefficient(model, i);
}

/* Reads the one stored count, which is of lags or clusters according to the covariance type. */
static void read_covariance_count(ByteReader *in, Model *model) {
    int64_t count;
    byte_reader_read_words(in, &count, 1);
    if (count < 0)
        raise_corrupt_value(format_string("expected a nonnegative lag or cluster count, found %lld",
                                          (long long)count));
    const CovarianceInfo *info = get_covariance_info(model->covariance_type);
    model->lag_count = info->has_lags ? count : 0;
    model->cluster_count = info->has_clusters ? count : 0;
}

Model *model_read(ByteReader fit, const Design *design) {
    ByteReader estimates = find_estimates(fit);
    ByteReader *in = &estimates;
    check_intercept(design, byte_reader_read_u8(in, 1) != 0);
    Method method = (Method)byte_reader_read_u8(in, METHOD_COUNT - 1);
    Model *model = model_create(get_design_for_method(design, method), method, FIT_OK);
    model->covariance_type = (CovarianceType)byte_reader_read_u8(in, COVARIANCE_TYPE_COUNT - 1);
    model->status = (FitStatus)byte_reader_read_u8(in, FIT_STATUS_COUNT - 1);
    const CovarianceInfo *covariance_info = get_covariance_info(model->covariance_type);
    int matrix_count = byte_reader_read_u8(in, covariance_info->has_matrix ? 2 : 0);
    if (!method_allows_covariance(method, model->covariance_type))
        raise_corrupt_value(format_string("method \"%s\" does not allow covariance type \"%s\"",
                                          get_method_info(method)->name, covariance_info->name));
    if (design->stats->response_count > 1)
        raise_corrupt_value(
            format_string("expected 1 response, found %d", design->stats->response_count));
    require_valid(!model_has_estimates(model) || design->stats->counts.rows > 0,
                  "expected at least 1 row in a model with estimates, found 0");

    model->lambda = read_parameter(in, "lambda", INFINITY);
    model->l1_ratio = read_parameter(in, "l1_ratio", 1);
    model->tau = read_parameter(in, "tau", 1);
    model->loss = read_parameter(in, "loss", INFINITY);
    if (get_method_info(method)->has_decay)
        model->decay = read_decay(fit);
    read_covariance_count(in, model);
    read_coefficients(in, model);
    if (matrix_count >= 1)
        model->covariance = byte_reader_read_doubles(in, get_matrix_size(model));
    if (matrix_count == 2)
        model->unit_leverage_gram = byte_reader_read_doubles(in, get_matrix_size(model));
    require_section_end(in, "estimates");
    read_optional_sections(fit, model);
    return model;
}
