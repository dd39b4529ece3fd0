#include "core/diagnostics/influence.h"

/*
 * With leverage h, k estimates and ν degrees of freedom (Cook and Weisberg, 1982):
 *
 *     r = e√w / σ√(1 - h)      t = r·√((ν - 1) / (ν - r²))      D = r²h / k(1 - h)
 */
Influence compute_influence(const InfluenceContext *context, const Observation *observation) {
    constexpr double ROUNDING_TOLERANCE = 0x1p-48;
    double h = observation->leverage;
    if (context->is_perfect_fit || !(h < 1))
        return (Influence){NAN, NAN, NAN};

    double r = observation->pearson / sqrt(1 - h);
    /* The RSS without this row, divided by σ². Negative only for a row that was not fitted. */
    double deleted_rss = context->residual_df - r * r;
    if (fabs(deleted_rss) <=
        context->residual_df * (ROUNDING_TOLERANCE + context->leverage_error) / (1 - h))
        deleted_rss = 0;
    return (Influence){.std_residual = r,
                       .student_residual = context->residual_df > 1
                                               ? r * sqrt((context->residual_df - 1) / deleted_rss)
                                               : NAN,
                       .cooks_d = r * r * h / (context->rank * (1 - h))};
}
