# The targets that PGXS does not provide. Each installs its missing packages before using pg_config.

PYTHON = /usr/bin/python3
export PYTHONDONTWRITEBYTECODE = 1

.PHONY: $(TASKS)

# DATA is a file name, so make must not expand a $ in it.
unexport DATA
demo: export CSV_FILE = $(value DATA)
demo:
	@scripts/install-packages build $(if $(CSV_FILE),csv)
	@scripts/with-server scripts/demo $(if $(CSV_FILE),"$$CSV_FILE")

# T is passed to pytest as its arguments: make test T='test/least_squares -k filip'
# JOBS processes run a test module at a time. Each has its own server, so that modules can change or
# measure server-wide state.
JOBS = $(shell nproc)
test: $(if $(shell command -v npm),build/node/node_modules/pg)
	@scripts/install-packages build test
	@$(PYTHON) -m pytest --dist=loadfile --tx '$(JOBS)*popen//python=scripts/with-server $(PYTHON)' $(T)

# For the Node.js example of the manual, whose test is skipped if this fails.
build/node/node_modules/pg:
	-@npm install --silent --fetch-retries=0 --fetch-timeout=20000 --prefix build/node pg@8

# B selects workloads by keywords in their titles: make bench B=rolling
# fixest and DuckDB come from LINREG_PEERS, or else from conda-forge if micromamba is installed.
NEW_PEERS = $(if $(LINREG_PEERS),,$(if $(shell command -v micromamba),$(CURDIR)/build/peers))
bench:
	@scripts/install-packages build test bench
	@$(if $(NEW_PEERS),scripts/install-peers '$(NEW_PEERS)')
	@LINREG_PEERS='$(or $(LINREG_PEERS),$(NEW_PEERS))' \
		SERVER_OPTIONS='-c shared_buffers=4GB -c max_wal_size=8GB' \
		scripts/with-server $(PYTHON) bench/run.py $(B)

accuracy:
	@scripts/install-packages build test
	@PYTHONPATH=test scripts/with-server $(PYTHON) bench/accuracy.py

# SECONDS is the duration per fuzz target, and T selects targets: make fuzz SECONDS=600 T=formula
SECONDS = 60
fuzz:
	@scripts/install-packages build fuzz
	@scripts/fuzz $(SECONDS) $(T)

# Runs the tests with a sanitized build of linreg. T is as for `test`.
sanitize:
	@scripts/install-packages build test
	@scripts/with-sanitizers $(PYTHON) -m pytest $(T)

lint:
	@scripts/install-packages build lint
	@scripts/lint $(FILES)

format:
	@scripts/install-packages lint
	@find src test mk -name '*.[ch]' -o -name '*.cpp' | xargs clang-format-22 -i

# Builds the PGXN archive of HEAD.
dist:
	@scripts/install-packages dist
	@mkdir -p build
	@git archive --prefix=linreg-$(EXTVERSION)/ --output=build/linreg-$(EXTVERSION).zip HEAD
	@echo build/linreg-$(EXTVERSION).zip

deb:
	@scripts/install-packages build deb
	@scripts/build-deb $(EXTVERSION)
