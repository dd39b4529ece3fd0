#include "pg/diagnostics/second_scan.h"

#include "core/report/residual_plots.h"
#include "pg/diagnostics/consumer.h"
#include "pg/support/text.h"

static const SecondScanKind PLOT = {.name = "linreg_plot", .reducer = &residual_plots_reducer};

DEFINE_SECOND_SCAN_CONSUMER(PLOT_CONSUMER, PLOT);

SQL_FUNCTION(linreg_plot_step) {
    return second_scan_step(fcinfo, &PLOT);
}

SQL_FUNCTION(linreg_plot_combine) {
    return scan_state_combine(fcinfo, &PLOT);
}

SQL_FUNCTION(linreg_plot_final) {
    const SecondScan *scan = get_scan_state(fcinfo, &PLOT);
    const Model *model = scan_state_get_model(scan);
    if (!model_has_estimates(model))
        PG_RETURN_NULL();
    return make_text_result(residual_plots_render_svg(scan->work, &scan->influence, model));
}
