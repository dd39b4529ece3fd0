/*
 * Conjugate gradients, preconditioned by A. Each search direction is p = A⁻¹r + β·p, so A·p follows
 * from r + β·A·p, and no product with a matrix is needed (Eisenstat, 1981).
 */
#include "core/estimators/penalized/conjugate_gradient.h"

#include "core/base/host.h"

typedef struct CgComponent {
    dd solution;
    dd residual;
    dd direction;
    dd image;         /* A·direction */
    dd shifted_image; /* (A + diag(shift))·direction */
} CgComponent;

/* Returns the curvature along the new direction. */
static double update_search_direction(CgComponent *components, int size, const dd *preconditioned,
                                      const dd *shift, double beta) {
    double curvature = 0;
    for (int i = 0; i < size; i++) {
        CgComponent *component = &components[i];
        component->direction = dd_add(preconditioned[i], dd_mul_double(component->direction, beta));
        component->image = dd_add(component->residual, dd_mul_double(component->image, beta));
        component->shifted_image = dd_add(component->image, dd_mul(component->direction, shift[i]));
        curvature += component->direction.hi * component->shifted_image.hi;
    }
    return curvature;
}

static void update_solution(CgComponent *components, int size, double step_length) {
    for (CgComponent *component = components; component < components + size; component++) {
        component->solution =
            dd_add(component->solution, dd_mul_double(component->direction, step_length));
        component->residual =
            dd_sub(component->residual, dd_mul_double(component->shifted_image, step_length));
    }
}

static bool has_converged(const CgComponent *components, int size, double tolerance) {
    for (int i = 0; i < size; i++)
        if (!(fabs(components[i].residual.hi) <= tolerance))
            return false;
    return true;
}

int conjugate_gradient_solve(const Cholesky *factor, const dd *shift, dd *x, double tolerance,
                             int max_solves) {
    int size = factor->size;
    CgComponent *components = NEW(CgComponent, size);
    for (int i = 0; i < size; i++)
        components[i].residual = x[i];
    double previous_residual_product = INFINITY;
    int solve_count = 0;
    while (!has_converged(components, size, tolerance) && ++solve_count <= max_solves) {
        for (int i = 0; i < size; i++)
            x[i] = components[i].residual;
        cholesky_solve(factor, x);
        double residual_product = 0;
        for (int i = 0; i < size; i++)
            residual_product += x[i].hi * components[i].residual.hi;
        update_solution(components, size,
                        residual_product /
                            update_search_direction(components, size, x, shift,
                                                    residual_product / previous_residual_product));
        previous_residual_product = residual_product;
    }
    for (int i = 0; i < size; i++)
        x[i] = components[i].solution;
    host_free(components);
    return solve_count;
}
