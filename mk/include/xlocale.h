/* conda-forge's PostgreSQL headers include this file, which glibc merged into <locale.h>. */
#include <locale.h>
