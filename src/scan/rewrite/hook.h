/* Installs the rewrite of row arguments; see row_argument.h. */
#pragma once

/* Defines linreg.enable_column_pruning and installs the hooks, when the library is loaded. */
void install_row_rewrite(void);
