# Builds core and formula without PostgreSQL and with sanitizers, and links them with the fuzz
# targets in test/native or the unit tests in test/unit.
#
#   make -f mk/native.mk                     build/mutator/fuzz, by GCC
#   make -f mk/native.mk ENGINE=libfuzzer    build/libfuzzer/fuzz, by clang
#   make -f mk/native.mk unit                build/mutator/unit, by GCC

ENGINE = mutator
BUILD = build/$(ENGINE)
SANITIZE = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
COPT = -O1 -g1
# Sanitizer instrumentation causes false-positive GCC warnings on unreachable paths.
override WERROR =

ifeq ($(ENGINE),libfuzzer)
override CC = clang-22
override TUNING =
override CXX = clang++-22
SANITIZE += -fsanitize=fuzzer
COPT += -Wno-unknown-pragmas
endif

.DEFAULT_GOAL = $(BUILD)/fuzz
include mk/sources.mk
CXX_FLAGS += $(if $(filter libfuzzer,$(ENGINE)),$(SANITIZE))
$(eval $(call define_compile_rules,$(BUILD),-Itest))

SOURCES = $(PLAIN_SOURCES) $(wildcard test/native/*.c) test/native/engines/$(ENGINE).c

$(BUILD)/fuzz: $(call list_objects,$(BUILD),$(SOURCES))
	$(CXX_COMPILER) $(SANITIZE) $^ $(LAPACK_LIBS) -o $@

# The kernels with the lane counts of AVX2 and AVX-512, in portable code that runs on any CPU.
PORTABLE_KERNELS = $(BUILD)/kernels-portable4.o $(BUILD)/kernels-portable8.o
$(PORTABLE_KERNELS): $(BUILD)/kernels-portable%.o: $(KERNEL_SOURCE)
	@mkdir -p $(@D)
	$(C_COMPILER) $(C_FLAGS) -O0 -Wno-psabi -DPORTABLE_LANES=$* -DKERNEL_VARIANT=portable$* \
		-MMD -MP -c $< -o $@

UNIT_SOURCES = $(PLAIN_SOURCES) \
	$(addprefix test/native/,calendar.c host.c progress.c record_sort.c spool.c) \
	$(wildcard test/unit/*.c)

.PHONY: unit
unit: $(BUILD)/unit
$(BUILD)/unit: $(call list_objects,$(BUILD),$(UNIT_SOURCES)) $(PORTABLE_KERNELS)
	$(CXX_COMPILER) $(SANITIZE) $^ $(LAPACK_LIBS) -o $@
