/* The setting that controls the messages of core/base/progress.h. */
#pragma once

/* Defines linreg.progress_interval. */
void define_progress_setting(void);
