#include "core/linalg/lapack.h"

#include <lapacke_utils.h>

#include "core/base/bytes.h"
#include "core/base/host.h"

/* Replaces the reference handler, which prints a message and exits the process. */
[[noreturn]] void xerbla_(const char *routine, const lapack_int *argument, size_t length);

void xerbla_(const char *routine, const lapack_int *argument, size_t length) {
    RAISE_ERROR(ERROR_INTERNAL,
                .message = format_string("invalid value for argument %d of LAPACK routine %.*s",
                                         *argument, (int)length, routine));
}

void LAPACKE_xerbla(const char *name, lapack_int info) {
    RAISE_ERROR(ERROR_INTERNAL, .message = format_string("%s failed with code %d", name, info));
}

/*
 * Every level 2 and 3 BLAS routine that takes an option begins by reading it with LSAME, and
 * LAPACK does its cubic work in many short calls to those. Checking for interrupts in LSAME
 * therefore makes a factorization of any size cancelable.
 */
lapack_logical lsame_(const char *ca, const char *cb, lapack_int, lapack_int, size_t, size_t) {
    constexpr int LOWER_CASE_BIT = 0x20;
    host_check_interrupts();
    return (*ca | LOWER_CASE_BIT) == (*cb | LOWER_CASE_BIT);
}
