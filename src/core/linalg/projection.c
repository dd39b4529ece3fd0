#include "core/linalg/projection.h"

#include <assert.h>

#include "core/base/host.h"
#include "core/linalg/blas.h"
#include "core/linalg/lapack.h"

double *compute_complement_projection(double *vectors, int vector_count, int order) {
    assert(vector_count <= order);
    size_t stride = (size_t)order;
    double *projection = NEW(double, stride *stride);
    if (vector_count == order)
        return projection;
    double *reflectors = NEW(double, 2 * order);
    double *work = reflectors + order;
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, order, vector_count, vectors, order, reflectors, work,
                        order);
    LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, order, vector_count, vector_count, vectors, order,
                        reflectors, work, order);
    for (size_t i = 0; i < stride; i++) {
        host_check_interrupts();
        projection[i * stride + i] = 1;
        for (const double *basis = vectors; basis < vectors + (size_t)vector_count * stride;
             basis += stride)
            if (basis[i] != 0)
                blas_add_multiple(order, -basis[i], basis, projection + i * stride);
    }
    return projection;
}
