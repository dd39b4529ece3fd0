/*
 * LAPACKE, linked statically from the reference implementation, which starts no thread. Use the
 * column-major *_work functions: they do not allocate, so a longjmp out of them leaks nothing.
 * lapack.c makes them cancelable, and raises an error where LAPACK would exit.
 */
#pragma once

/* Keeps <complex.h>, and its macro `I`, out. */
#define LAPACK_COMPLEX_STRUCTURE
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>
