/*
 * With G the scaled XᵀWX, the condition number is √(λmax(G)·λmax(G⁻¹)). Rounding a matrix to
 * doubles preserves its largest eigenvalue but not its smallest, and the double-double
 * factorization gives G⁻¹ = TᵀT. The Lanczos iteration finds each λmax in a few dozen matrix-vector
 * products.
 *
 * With LAPACK's dsyev, which is cubic, the whole function costs 3.5 to 5 times as much at 100 to
 * 2,000 coefficients.
 */
#include "core/diagnostics/condition.h"

#include "core/base/host.h"
#include "core/diagnostics/unpenalized.h"
#include "core/linalg/lanczos.h"
#include "core/model/whitening.h"

double model_compute_condition_number(Model *model) {
    model = model_get_unpenalized(model);
    if (!model_has_estimates(model))
        return NAN;
    const Design *design = design_unshift(model->design);
    int *coefficient_indexes = NEW(int, design->coefficient_count);
    double *norms = NEW(double, design->coefficient_count);
    int order = 0;
    for (int coefficient_index = 0; coefficient_index < design->coefficient_count;
         coefficient_index++) {
        if (model->coefficient_status[coefficient_index] == COEFFICIENT_UNDEFINED)
            return INFINITY;
        coefficient_indexes[order] = coefficient_index;
        norms[order] = sqrt(design_get_product(design, coefficient_index, coefficient_index).hi);
        order += model->coefficient_status[coefficient_index] == COEFFICIENT_ESTIMATED;
    }
    if (order == 0)
        return NAN;

    PackedOperator gram = {order, true, NEW(double, get_triangle_size(order))};
    PackedOperator inverse = {order, false, NEW(double, get_triangle_size(order))};
    double *whitened = model_allocate_whitened(model);
    for (int j = 0; j < order; j++) {
        host_check_interrupts();
        model_whiten_coefficient(model, coefficient_indexes[j], whitened);
        for (int i = j; i < order; i++) {
            gram.triangle[get_triangle_index(i, j)] =
                design_get_product(design, coefficient_indexes[i], coefficient_indexes[j]).hi /
                norms[i] / norms[j];
            inverse.triangle[get_triangle_index(i, j)] = whitened[i] * norms[j];
        }
    }
    double condition = sqrt(lanczos_compute_largest_eigenvalue(gram) *
                            lanczos_compute_largest_eigenvalue(inverse));
    return condition < 1 ? 1 : condition;
}
