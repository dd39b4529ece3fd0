EXTENSION = linreg
MODULE_big = linreg

# One build directory per server version, so that several versions can be built from one tree.
PG_MAJOR := $(shell $(PG_CONFIG) --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
ifeq ($(filter 15 16 17 18 19,$(PG_MAJOR)),)
$(error linreg needs PostgreSQL 15.1 to 19 and its headers; set PG_CONFIG to that server's pg_config)
endif
BUILD ?= build/pg$(PG_MAJOR)

# Keep assert() if the server was built with assertions.
ASSERTIONS ?= $(shell grep -qs '^.define USE_ASSERT_CHECKING' \
	"$$($(PG_CONFIG) --includedir-server)/pg_config.h" && echo yes)
ASSERTIONS := $(ASSERTIONS)

include mk/sources.mk
OBJS = $(call list_objects,$(BUILD),$(ALL_SOURCES))

SQL_FIRST = src/pg/support/macros.sql $(sort $(wildcard src/pg/types/*.sql)) \
	src/scan/planner/widening_hooks.sql
SQL_PARTS = $(SQL_FIRST) $(filter-out $(SQL_FIRST),$(sort $(shell find src -name '*.sql')))
INSTALL_SQL = $(BUILD)/linreg--$(EXTVERSION).sql
# The upgrade to this version is built from one file per feature, which may include files of src.
UPGRADE_DIRECTORY = $(wildcard upgrades/*--$(EXTVERSION))
UPGRADE_SQL = $(UPGRADE_DIRECTORY:upgrades/%=$(BUILD)/linreg--%.sql)
UPGRADE_PARTS = src/pg/support/macros.sql $(sort $(wildcard $(UPGRADE_DIRECTORY:%=%/*.sql)))
DATA_built = $(INSTALL_SQL) $(UPGRADE_SQL)
# override: `make demo DATA=file` passes its own DATA variable to this sub-make.
override DATA = $(wildcard upgrades/linreg--*--*.sql)

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=linreg --encoding=UTF8 --no-locale
EXTRA_CLEAN = build

# Link-time optimization inlines the per-row functions across translation units.
LTO = $(if $(SANITIZE),,-flto=auto)
SHLIB_LINK = $(LTO) -O2 $(TUNING) $(LAPACK_LIBS) -static-libgcc \
	-Wl,--exclude-libs,ALL,-Bsymbolic,--gc-sections $(SANITIZE)
# conda-forge's specs add an RPATH, which would make the server load libraries from the conda prefix.
SHLIB_LINK += $(if $(IS_CONDA_GCC),-specs=builtin.specs)

override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# PGXS sets the compiler and flags that built the server. Keep only its preprocessor flags.
override CC = $(C_COMPILER)
override CFLAGS = -fPIC
# ASSERT_FLAGS alone decides NDEBUG, which some servers were built with.
PG_INCLUDES = $(filter-out -DNDEBUG,$(filter -D%,$(CPPFLAGS))) \
	-isystem $(includedir_server) -isystem $(includedir) \
	-idirafter mk/include '-DPGDLLEXPORT=__attribute__((visibility("default")))'
$(eval $(call define_compile_rules,$(BUILD),$$(PG_INCLUDES) $$(LTO) -fno-strict-aliasing -fwrapv))

# $(call build_script,command_that_loads_it,parts)
define build_script
@mkdir -p $(@D)
printf '%s\n' '\echo Use "$1" to load this file. \quit' > $@.part
cat $2 | $(C_COMPILER) -E -P -undef -x c -std=c17 -Isrc - > $@.expanded
sed 's/; /;\n/g' $@.expanded >> $@.part
mv $@.part $@
endef

$(INSTALL_SQL): $(SQL_PARTS)
	$(call build_script,CREATE EXTENSION linreg,$(SQL_PARTS))

$(UPGRADE_SQL): $(UPGRADE_PARTS) $(SQL_PARTS)
	$(call build_script,ALTER EXTENSION linreg UPDATE,$(UPGRADE_PARTS))

# The library is linked in the repository root, so relink it when BUILD changes.
$(shlib): build/link-stamp
build/link-stamp: FORCE
	@mkdir -p $(@D)
	@echo '$(BUILD)' | cmp -s - $@ || echo '$(BUILD)' > $@

.PHONY: FORCE print-includes
print-includes:
	@printf '%s\n' $(PG_INCLUDES)
