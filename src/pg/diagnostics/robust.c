#include "pg/diagnostics/second_scan.h"

#include "core/covariance/robust.h"
#include "pg/diagnostics/consumer.h"
#include "pg/support/text.h"

/* Called for every row, so the uppercase names are matched without copying the text. */
static int parse_kind(Datum kind) {
    static const char *const kinds[] = {"HC0", "HC1", "HC2", "HC3"};
    static const CovarianceType types[] = {COVARIANCE_HC0, COVARIANCE_HC1, COVARIANCE_HC2,
                                           COVARIANCE_HC3};
    static_assert(lengthof(kinds) == lengthof(types));
    constexpr size_t NAME_LENGTH = 3;
    const text *kind_text = DatumGetTextPP(kind);
    for (size_t i = 0; i < lengthof(kinds) && VARSIZE_ANY_EXHDR(kind_text) == NAME_LENGTH; i++)
        if (memcmp(VARDATA_ANY(kind_text), kinds[i], NAME_LENGTH) == 0)
            return (int)types[i];
    return (int)types[find_keyword(get_text_argument(kind), "kind", kinds, lengthof(kinds))];
}

static const SecondScanKind ROBUST = {.name = "linreg_robust",
                                      .reducer = &robust_reducer,
                                      .option_count = 1,
                                      .option = "kind",
                                      .parse_option = parse_kind,
                                      .min_option = COVARIANCE_HC0,
                                      .max_option = COVARIANCE_HC3};

DEFINE_SECOND_SCAN_CONSUMER(ROBUST_CONSUMER, ROBUST);

SQL_FUNCTION(linreg_robust_step) {
    return second_scan_step(fcinfo, &ROBUST);
}

SQL_FUNCTION(linreg_robust_combine) {
    return scan_state_combine(fcinfo, &ROBUST);
}

SQL_FUNCTION(linreg_robust_final) {
    const SecondScan *scan = get_scan_state(fcinfo, &ROBUST);
    Model *model = scan_state_get_model(scan);
    if (model_has_estimates(model))
        robust_apply(scan->work, model);
    return make_model_result(model, fcinfo);
}
