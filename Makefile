# `make`, `make install` and `make installcheck` are PGXS's, in mk/extension.mk.
# The other targets work on a machine that has nothing but GCC 16: they install what they need.

PG_CONFIG ?= pg_config
export PG_CONFIG
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" linreg.control)

TASKS = demo test bench accuracy lint format fuzz sanitize dist deb

ifeq ($(filter $(TASKS),$(MAKECMDGOALS)),)
include mk/extension.mk
else
include mk/tasks.mk
endif
