#include "pg/fit/options.h"

#include <limits.h>

#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/numeric.h"

#include "core/covariance/newey_west.h"
#include "formula/parser/ast.h"
#include "pg/support/text.h"

typedef enum OptionKey {
    OPTION_WEIGHTS,
    OPTION_WEIGHT_TYPE,
    OPTION_VCOV,
    OPTION_CLUSTER,
    OPTION_TIME,
    OPTION_UNIT,
    OPTION_LAGS,
    OPTION_KEEP_SINGLETONS,
    OPTION_FAMILY,
    OPTION_LINK,
    OPTION_MAX_ITERATIONS,
    OPTION_COUNT,
} OptionKey;

static const char *const OPTION_KEYS[] = {
    [OPTION_WEIGHTS] = "weights",
    [OPTION_WEIGHT_TYPE] = "weight_type",
    [OPTION_VCOV] = "vcov",
    [OPTION_CLUSTER] = "cluster",
    [OPTION_TIME] = "time",
    [OPTION_UNIT] = "unit",
    [OPTION_LAGS] = "lags",
    [OPTION_KEEP_SINGLETONS] = "keep_singletons",
    [OPTION_FAMILY] = "family",
    [OPTION_LINK] = "link",
    [OPTION_MAX_ITERATIONS] = "max_iterations",
};

[[noreturn]] static void raise_invalid_value(OptionKey key, const JsonbValue *value,
                                             const char *expected) {
    const Jsonb *json = JsonbValueToJsonb((JsonbValue *)value);
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("invalid value of the option \"%s\": expected %s, found %s", OPTION_KEYS[key],
               expected, JsonbToCString(nullptr, (JsonbContainer *)&json->root, 0)),
        errhint("Write the options as in {\"cluster\": [\"firm\", \"year\"], \"weights\": \"w\", "
                "\"max_iterations\": 50}."));
}

static const char *get_string(const JsonbValue *value) {
    return to_utf8(pnstrdup(value->val.string.val, (size_t)value->val.string.len));
}

/* The value of each option. One that is absent is a jbvNull. */
typedef struct OptionValues {
    JsonbValue items[OPTION_COUNT];
} OptionValues;

static OptionValues collect_values(Jsonb *options) {
    static_assert(jbvNull == 0);
    OptionValues values = {};
    if (VARSIZE(options) > MAX_FORMULA_SIZE)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the options have %zu bytes, and the limit is %zu", (size_t)VARSIZE(options),
                       MAX_FORMULA_SIZE),
                errhint("Name each column once."));
    if (!JB_ROOT_IS_OBJECT(options))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("invalid options: expected a JSON object, found %s",
                       JsonbToCString(nullptr, &options->root, 0)),
                errhint("Write them as in '{\"vcov\": \"HC1\"}'."));
    JsonbIterator *iterator = JsonbIteratorInit(&options->root);
    JsonbValue value;
    int key = 0;
    for (JsonbIteratorToken token;
         (token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE;) {
        if (token == WJB_KEY)
            key = find_keyword(get_string(&value), "option", OPTION_KEYS, OPTION_COUNT);
        if (token == WJB_VALUE && values.items[key].type != jbvNull)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("the option \"%s\" is given twice", OPTION_KEYS[key]),
                    errhint("Keys ignore letter case. Give it once."));
        if (token == WJB_VALUE)
            values.items[key] = value;
    }
    return values;
}

static bool has_option(const OptionValues *values, OptionKey key) {
    return values->items[key].type != jbvNull;
}

static const char *get_text_option(const OptionValues *values, OptionKey key) {
    const JsonbValue *value = &values->items[key];
    if (value->type != jbvNull && value->type != jbvString)
        raise_invalid_value(key, value, "a string");
    return value->type == jbvString ? get_string(value) : nullptr;
}

static int get_keyword_option(const OptionValues *values, OptionKey key,
                              const char *const *keywords, int keyword_count, int default_value) {
    const char *text = get_text_option(values, key);
    return text != nullptr ? find_keyword(text, OPTION_KEYS[key], keywords, keyword_count)
                           : default_value;
}

/* A string of digits serves too, since many clients quote every value. */
static int get_integer_option(const OptionValues *values, OptionKey key, int min_value,
                              int default_value) {
    const JsonbValue *value = &values->items[key];
    if (value->type == jbvNull)
        return default_value;
    double number = NAN;
    if (value->type == jbvNumeric) {
        number = DatumGetFloat8(
            DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(value->val.numeric)));
    } else if (value->type == jbvString && value->val.string.len > 0) {
        char *end;
        number = strtod(get_string(value), &end);
        number = *end == '\0' ? number : NAN;
    }
    if (!(number >= min_value && number <= INT_MAX && number == floor(number)))
        raise_invalid_value(key, value, psprintf("an integer from %d to %d", min_value, INT_MAX));
    return (int)number;
}

static bool get_boolean_option(const OptionValues *values, OptionKey key) {
    const JsonbValue *value = &values->items[key];
    bool result = value->type == jbvBool && value->val.boolean;
    if (value->type != jbvNull && value->type != jbvBool &&
        !(value->type == jbvString && parse_bool(get_string(value), &result)))
        raise_invalid_value(key, value, "true or false");
    return result;
}

static void read_clusters(const OptionValues *values, FitOptions *options) {
    constexpr char EXPECTED[] = "a column or an array of columns";
    const JsonbValue *value = &values->items[OPTION_CLUSTER];
    bool is_array = value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data);
    options->cluster_count =
        is_array ? (int)JsonContainerSize(value->val.binary.data) : value->type != jbvNull;
    options->clusters = NEW(const char *, options->cluster_count);
    if (is_array && options->cluster_count == 0)
        raise_invalid_value(OPTION_CLUSTER, value, EXPECTED);
    for (int i = 0; i < options->cluster_count; i++) {
        const JsonbValue *element =
            is_array ? getIthJsonbValueFromContainer(value->val.binary.data, (uint32)i) : value;
        if (element->type != jbvString)
            raise_invalid_value(OPTION_CLUSTER, value, EXPECTED);
        options->clusters[i] = get_string(element);
    }
}

static Method read_method(const OptionValues *values) {
    static const char *const FAMILIES[] = {
        [METHOD_OLS] = "gaussian", [METHOD_LOGIT] = "binomial", [METHOD_POISSON] = "poisson"};
    static const char *const LINKS[] = {[METHOD_OLS] = "identity",
                                        [METHOD_LOGIT] = "logit",
                                        [METHOD_PROBIT] = "probit",
                                        [METHOD_POISSON] = "log"};
    const char *family = get_text_option(values, OPTION_FAMILY);
    if (family != nullptr &&
        (pg_strcasecmp(family, "logit") == 0 || pg_strcasecmp(family, "probit") == 0))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" is a link, not a family", family),
                errhint("Write \"family\": \"binomial\", \"link\": \"%s\".", family));
    int family_method =
        get_keyword_option(values, OPTION_FAMILY, FAMILIES, lengthof(FAMILIES), METHOD_OLS);
    int method = get_keyword_option(values, OPTION_LINK, LINKS, lengthof(LINKS), family_method);
    if ((method == METHOD_PROBIT ? METHOD_LOGIT : method) != family_method)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the family \"%s\" does not have the link \"%s\"",
                       family != nullptr ? from_utf8(family) : "gaussian",
                       from_utf8(get_text_option(values, OPTION_LINK))),
                errhint("The family \"binomial\" has \"logit\" and \"probit\", and \"poisson\" has "
                        "\"log\"."));
    return (Method)method;
}

/* An option that nothing reads is an error, since the result would not be what the user expects. */
static void check_option_use(const OptionValues *values, OptionKey key, bool is_used,
                             bool is_required, const char *condition) {
    const char *name = OPTION_KEYS[key];
    if (has_option(values, key) && !is_used)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the option \"%s\" applies only with %s", name, condition),
                errhint("Add that, or leave out \"%s\".", name));
    if (!has_option(values, key) && is_used && is_required)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the option \"%s\" is required with %s", name, condition),
                errhint("Add \"%s\": \"column_name\".", name));
}

FitOptions parse_fit_options(NullableDatum options) {
    static const char *const WEIGHT_TYPES[] = {[false] = "precision", [true] = "frequency"};
    static const char *const COVARIANCE_TYPES[] = {
        [COVARIANCE_CLASSICAL] = "iid",
        [COVARIANCE_HC0] = "HC0",
        [COVARIANCE_HC1] = "HC1",
        [COVARIANCE_HC2] = "HC2",
        [COVARIANCE_HC3] = "HC3",
        [COVARIANCE_CLUSTERED] = "cluster",
        [COVARIANCE_JACKKNIFE] = "CR3",
        [COVARIANCE_NEWEY_WEST] = "newey_west",
        [COVARIANCE_DRISCOLL_KRAAY] = "driscoll_kraay",
    };
    OptionValues values =
        options.isnull ? (OptionValues){} : collect_values(DatumGetJsonbP(options.value));
    FitOptions result = {
        .weights = get_text_option(&values, OPTION_WEIGHTS),
        .has_frequency_weights = get_keyword_option(&values, OPTION_WEIGHT_TYPE, WEIGHT_TYPES,
                                                    lengthof(WEIGHT_TYPES), false),
        .covariance_type = get_keyword_option(
            &values, OPTION_VCOV, COVARIANCE_TYPES, lengthof(COVARIANCE_TYPES),
            has_option(&values, OPTION_CLUSTER) ? COVARIANCE_CLUSTERED : COVARIANCE_CLASSICAL),
        .time = get_text_option(&values, OPTION_TIME),
        .unit = get_text_option(&values, OPTION_UNIT),
        .lag_count = get_integer_option(&values, OPTION_LAGS, 0, DEFAULT_LAGS),
        .keeps_singletons = get_boolean_option(&values, OPTION_KEEP_SINGLETONS),
        .method = read_method(&values),
        .max_iterations = get_integer_option(&values, OPTION_MAX_ITERATIONS, 1, 0)};
    read_clusters(&values, &result);

    constexpr char SERIAL_TYPES[] = "\"vcov\": \"newey_west\" or \"driscoll_kraay\"";
    const CovarianceInfo *covariance = get_covariance_info(result.covariance_type);
    check_option_use(&values, OPTION_WEIGHT_TYPE, result.weights != nullptr, false, "\"weights\"");
    check_option_use(&values, OPTION_CLUSTER, covariance->has_clusters, true,
                     "\"vcov\": \"cluster\" or \"CR3\"");
    check_option_use(&values, OPTION_TIME, covariance->has_lags, true, SERIAL_TYPES);
    check_option_use(&values, OPTION_UNIT, covariance->has_lags, false, SERIAL_TYPES);
    check_option_use(&values, OPTION_LAGS, covariance->has_lags, false, SERIAL_TYPES);
    /* The rank is known only after the scan. */
    if (result.lag_count != DEFAULT_LAGS)
        check_lags(result.lag_count, 1);
    return result;
}
