#include "core/diagnostics/correlation.h"

#include "core/base/host.h"
#include "core/model/ldl.h"

Correlations correlations_create(const Design *design) {
    design = design_unshift(design);
    Correlations correlations = {design, NEW(dd, design->coefficient_count + 1)};
    if (design_check_status(design) != FIT_OK)
        return correlations;
    for (int i = 1; i <= design->coefficient_count; i++) {
        dd norm = dd_sqrt(design_compute_centered_product(design, i, i));
        if (norm.hi > design_get_centering_error(design, i))
            correlations.centered_norms[i] = norm;
    }
    return correlations;
}

double correlations_compute(const Correlations *correlations, int a, int b) {
    const dd *norms = correlations->centered_norms;
    if (norms[a].hi == 0 || norms[b].hi == 0)
        return NAN;
    dd product =
        design_compute_centered_product(correlations->design, a < b ? a : b, a < b ? b : a);
    return fmax(-1, fmin(1, dd_div(product, dd_mul(norms[a], norms[b])).hi));
}
