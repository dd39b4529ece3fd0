/* Hints for functions of R, patsy, fixest and SQL that formulas do not have. */
#pragma once

/* Returns what to write in place of the function `name`, in lower case, or null if unknown. */
const char *get_unsupported_function_hint(const char *name);
