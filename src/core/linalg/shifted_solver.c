#include "core/linalg/shifted_solver.h"

#include <string.h>

#include "core/linalg/blas.h"
#include "core/linalg/lapack.h"

struct ShiftedSolver {
    int order;
    DdArray matrix;
    DdArray b;
    /* A ≈ Q·T·Qᵀ, as dsptrd returns it: */
    double *reflectors;
    double *reflector_scales;
    double *diagonal;
    double *off_diagonal;
    double *transformed_b; /* Qᵀ·b */
    /* Scratch arrays: */
    double *factor_diagonal;
    double *factor_off_diagonal;
    DdArray residual;
};

static DdArray get_row(const ShiftedSolver *solver, int i) {
    return dd_array_slice(solver->matrix, (size_t)i * get_padded_width(solver->order));
}

/* Multiplies `vector` by Q if `transpose` is 'N', and by Qᵀ if it is 'T'. */
static void apply_reflectors(const ShiftedSolver *solver, char transpose, double *vector) {
    LAPACKE_dopmtr_work(LAPACK_COL_MAJOR, 'L', 'U', transpose, solver->order, 1, solver->reflectors,
                        solver->reflector_scales, vector, solver->order, &(double){});
}

ShiftedSolver *shifted_solver_create(DdArray matrix, DdArray b, int order) {
    ShiftedSolver *solver = NEW(ShiftedSolver, 1);
    *solver = (ShiftedSolver){.order = order,
                              .matrix = matrix,
                              .b = b,
                              .reflectors = NEW(double, get_triangle_size(order)),
                              .reflector_scales = NEW(double, order),
                              .diagonal = NEW(double, order),
                              .off_diagonal = NEW(double, order),
                              .transformed_b = NEW(double, order),
                              .factor_diagonal = NEW(double, order),
                              .factor_off_diagonal = NEW(double, order),
                              .residual = dd_array_create(get_padded_width(order))};
    for (int i = 0; i < order; i++)
        memcpy(solver->reflectors + get_triangle_size(i), get_row(solver, i).hi,
               (size_t)(i + 1) * sizeof(double));
    LAPACKE_dsptrd_work(LAPACK_COL_MAJOR, 'U', order, solver->reflectors, solver->diagonal,
                        solver->off_diagonal, solver->reflector_scales);
    memcpy(solver->transformed_b, b.hi, (size_t)order * sizeof(double));
    apply_reflectors(solver, 'T', solver->transformed_b);
    return solver;
}

double shifted_solver_get_min_shift(const ShiftedSolver *solver) {
    constexpr double MAX_CONDITION_NUMBER = 0x1p38;
    double trace = 0;
    for (int i = 0; i < solver->order; i++)
        trace += solver->diagonal[i];
    return trace / MAX_CONDITION_NUMBER;
}

static bool factor_tridiagonal(const ShiftedSolver *solver, double shift) {
    for (int i = 0; i < solver->order; i++) {
        solver->factor_diagonal[i] = solver->diagonal[i] + shift;
        solver->factor_off_diagonal[i] = solver->off_diagonal[i];
    }
    return LAPACKE_dpttrf_work(solver->order, solver->factor_diagonal,
                               solver->factor_off_diagonal) == 0;
}

/* Adds Q·(T + shift·I)⁻¹·solver->residual.hi to `x`, and returns the norm of that correction. */
static double add_correction(const ShiftedSolver *solver, dd *x) {
    double *correction = solver->residual.hi;
    LAPACKE_dpttrs_work(LAPACK_COL_MAJOR, solver->order, 1, solver->factor_diagonal,
                        solver->factor_off_diagonal, correction, solver->order);
    apply_reflectors(solver, 'N', correction);
    for (int i = 0; i < solver->order; i++)
        x[i] = dd_add(x[i], dd_from_double(correction[i]));
    return blas_norm(solver->order, correction);
}

static void compute_residual(const ShiftedSolver *solver, double shift, const dd *x) {
    for (size_t i = 0; i < (size_t)solver->order; i++)
        dd_array_set(solver->residual, i,
                     dd_sub(dd_array_get(solver->b, i), dd_mul_double(x[i], shift)));
    for (int i = 0; i < solver->order; i++)
        kernels->add_multiple(solver->residual, dd_neg(x[i]), get_row(solver, i), solver->order);
}

bool shifted_solver_solve(ShiftedSolver *solver, double shift, dd *x) {
    constexpr double TOLERANCE = 0x1p-72;
    constexpr double MAX_CONTRACTION = 0.25;
    if (!factor_tridiagonal(solver, shift))
        return false;
    memset(x, 0, (size_t)solver->order * sizeof(dd));
    memcpy(solver->residual.hi, solver->transformed_b, (size_t)solver->order * sizeof(double));
    double solution_norm = add_correction(solver, x);
    /* The error shrinks by about the same factor in each iteration. */
    for (double previous_norm = solution_norm; previous_norm != 0;) {
        host_check_interrupts();
        compute_residual(solver, shift, x);
        apply_reflectors(solver, 'T', solver->residual.hi);
        double correction_norm = add_correction(solver, x);
        double contraction = correction_norm / previous_norm;
        if (!(contraction <= MAX_CONTRACTION))
            return false;
        if (correction_norm * contraction <= TOLERANCE * solution_norm)
            break;
        previous_norm = correction_norm;
    }
    return true;
}
