/* Passes a table's row to linreg's functions in place, where the plan would build a copy of it. */
#pragma once

/* Installs the executor hook and its setting. Call it once, when the library is loaded. */
void install_whole_row_hook(void);
