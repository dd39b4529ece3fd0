# Compiler flags and rules shared by the extension and the native test programs.

C_COMMAND := $(if $(filter default,$(origin CC)),gcc,$(CC))

# By default conda-forge's GCC searches only its own sysroot, which has neither Boost nor LAPACKE.
IS_CONDA_GCC := $(findstring -conda-,$(shell $(C_COMMAND) -print-sysroot 2>/dev/null))
C_COMPILER := $(C_COMMAND)$(if $(IS_CONDA_GCC), --sysroot=/)
CXX_COMPILER := $(CXX)$(if $(IS_CONDA_GCC), --sysroot=/)

# Only the recipes that compile expand COMPILER_CHECK, so that after `make`, `sudo make install`
# works with an older GCC on root's PATH.
C_VERSION := $(shell $(C_COMMAND) -dumpversion 2>/dev/null | cut -d. -f1)
ifneq ($(shell test '$(C_VERSION)' -ge 16 2>/dev/null && echo yes),yes)
C_DESCRIPTION = $(if $(C_VERSION),version $(C_VERSION),not found)
define COMPILER_CHECK
$(error linreg needs GCC 16 or later, but $(C_COMMAND) is $(C_DESCRIPTION).
Set CC and CXX to its gcc and g++. If your distribution lacks it, install it from conda-forge:
    micromamba create --yes --prefix ~/gcc16 -c conda-forge gxx=16
    export PATH=~/gcc16/bin:$$PATH
See docs/installing.md)
endef
endif

KERNEL_SOURCE = src/core/kernel/kernels.c
ALL_SOURCES := $(sort $(shell find src -name '*.c' -o -name '*.cpp'))
PLAIN_SOURCES = $(filter src/core/% src/formula/%,$(ALL_SOURCES))

ARCHITECTURE := $(shell uname -m)
KERNEL_VARIANTS = portable $(if $(filter x86_64,$(ARCHITECTURE)),avx2 avx512)
# By default GCC clears and copies small structs with `rep` instructions, whose startup cost is
# high.
TUNING = $(if $(filter x86_64,$(ARCHITECTURE)),-mstringop-strategy=libcall)
# With sanitizers, -O3 triples the kernels' compile time, so those builds keep the level of COPT.
KERNEL_OPTIMIZATION = $(if $(SANITIZE),,-O3)
KERNEL_FLAGS_avx2 = -march=x86-64-v3
KERNEL_FLAGS_avx512 = -march=x86-64-v4 -mprefer-vector-width=512

# assert() is compiled out, unless the build is sanitized or ASSERTIONS is set.
ASSERT_FLAGS = $(if $(SANITIZE)$(ASSERTIONS),,-DNDEBUG)

# -ffp-contract=off: error-free transformations require each operation to be rounded separately.
COMMON_FLAGS = -O2 -g -fPIC -fvisibility=hidden -fno-plt -fstack-protector-strong \
	-ffunction-sections -ffp-contract=off -fno-math-errno -D_GNU_SOURCE -Isrc \
	-Wall -Wextra -Wshadow -Wvla $(if $(WERROR),-Werror) $(ASSERT_FLAGS) $(COPT)
C_FLAGS = -std=gnu23 -Wmissing-prototypes $(TUNING) $(COMMON_FLAGS) $(SANITIZE)
# The C++ code is not sanitized: it is nearly all Boost, which GCC is slow to instrument.
CXX_FLAGS = -std=gnu++23 -fno-rtti $(COMMON_FLAGS)

# Link the reference LAPACK statically, because OpenBLAS would start threads in the backend. Link
# libstdc++ statically, because the server's machine may have an older version than GCC 16's.
LIBRARY_DIR ?= /usr/lib/$(ARCHITECTURE)-linux-gnu
LAPACK_LIBS ?= $(addprefix $(LIBRARY_DIR)/,liblapacke.a lapack/liblapack.a blas/libblas.a \
	libgfortran.so.5) $(shell $(CXX_COMPILER) -print-file-name=libstdc++.a) -lm

# $(call list_objects,build_directory,sources)
list_objects = $(patsubst %,$1/%.o,$(basename $(filter-out $(KERNEL_SOURCE),$2))) \
	$(KERNEL_VARIANTS:%=$1/kernels-%.o)

# $(eval $(call define_compile_rules,build_directory,c_flags))
define define_compile_rules
$1/%.o: %.c
	$$(COMPILER_CHECK)
	@mkdir -p $$(@D)
	$$(C_COMPILER) $$(C_FLAGS) $2 -MMD -MP -c $$< -o $$@
$1/%.o: %.cpp
	$$(COMPILER_CHECK)
	@mkdir -p $$(@D)
	$$(CXX_COMPILER) $$(CXX_FLAGS) -MMD -MP -c $$< -o $$@
$$(KERNEL_VARIANTS:%=$1/kernels-%.o): $1/kernels-%.o: $$(KERNEL_SOURCE)
	$$(COMPILER_CHECK)
	@mkdir -p $$(@D)
	$$(C_COMPILER) $$(C_FLAGS) $$(KERNEL_OPTIMIZATION) $$(KERNEL_FLAGS_$$*) -DKERNEL_VARIANT=$$* \
		-MMD -MP -c $$< -o $$@
-include $$(shell find $1 -name '*.d' 2>/dev/null)
endef
