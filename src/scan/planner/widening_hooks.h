/* Applies widen_argument to the calls of linreg's functions during planning. */
#pragma once

/* Installs the planner hook. Call it once, when the library is loaded. */
void install_widening_hook(void);
