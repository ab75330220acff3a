PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
INSTALLED := .venv/installed
DEV := .venv/installed-dev
MODULES := web/node_modules/.package-lock.json
PAGE := mothership/page/index.html
HARBOR := .venv/harbor
PARALLEL ?= --numprocesses=4 --dist=loadfile
BUILDER ?= docker
AGENTS ?= shippy
TAG ?= $(shell sed -n 's/^appVersion: //p' charts/mothership/Chart.yaml)

# Makes the targets that follow it at the same time.
TOGETHER = $(MAKE) --no-print-directory --silent --jobs=4

# Without cached bytecode, each process that a test starts would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run page harbor format generate lock images

run:  ## Start embedded mode
	@+$(TOGETHER) $(INSTALLED) $(PAGE) bubblewrap
	SKYLIGHT_DEMO_MOVES=$${SKYLIGHT_DEMO_MOVES:-true} $(BIN)/mothership dev $(ARGS)

page: $(PAGE)  ## Build the web page

harbor: $(HARBOR)/installed  ## Install Harbor, with a Python of its own

images:  ## Build the images and push them: make images REGISTRY=registry.example.org/team [TAG=...]
	@BUILDER="$(BUILDER)" scripts/push-images "$(REGISTRY)" "$(TAG)" "$(AGENTS)" $(ARGS)

format: $(DEV) $(MODULES)
	npm --prefix web run format
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

generate: $(DEV) $(MODULES)  ## Rewrite the CRDs, manifests, schemas and the page's API types
	$(BIN)/python scripts/generate.py
	$(BIN)/python scripts/web_types.py

lock: | $(UV)  ## Pin what pyproject.toml allows; ARGS=--upgrade moves the pins
	$(UV) pip compile --quiet --universal --python-version 3.11 --extra maritime --extra dev --no-annotate \
		--custom-compile-command "make lock" --output-file constraints.txt pyproject.toml $(ARGS)
	$(UV) pip compile --quiet --universal --python-version 3.12 --extra harbor --no-annotate \
		--prerelease disallow --custom-compile-command "make lock" \
		--output-file constraints-harbor.txt pyproject.toml $(ARGS)

# Tests

.PHONY: test test-local test-fast test-cluster test-openclaw cluster-up cluster-down

test:  ## Every test but those of OpenClaw. The two suites run at once, since each often waits
	@+$(TOGETHER) --keep-going test-cluster test-local $(ALSO)

test-local: $(DEV) $(PAGE) harbor seaweedfs test-programs  ## Every test that needs no cluster
	$(BIN)/pytest $(PARALLEL) -m "not cluster" $(ARGS)

test-fast:  ## Without the cluster, Harbor, the installation tests and the slow ones
	@+$(TOGETHER) $(DEV) $(PAGE) test-programs
	$(BIN)/pytest $(PARALLEL) -m "not (cluster or harbor or install or slow)" $(ARGS)

test-cluster: $(DEV)  ## The cluster suite alone
	@scripts/test-cluster $(ARGS)

test-openclaw: $(DEV)  ## Real OpenClaw on the test cluster, which `make test` leaves out
	@scripts/test-cluster --openclaw $(ARGS)

cluster-up: $(DEV)  ## A test cluster with the images built and the chart installed
	$(BIN)/python -m tests.cluster up

cluster-down: $(DEV)
	$(BIN)/python -m tests.cluster down

# Benchmarks

.PHONY: bench bench-alerts bench-overload bench-maritime bench-page check-clickhouse score-fishing soak

bench: $(DEV)  ## Opening, streaming and scale, on a test cluster of its own
	@scripts/bench $(ARGS)

bench-overload: cluster-up  ## What one user who does everything harmful costs another
	tests/cluster/run python -m benchmarks.overload

soak: $(DEV)  ## 500 conversations while the parts are killed, and 500 more to watch memory
	@scripts/soak $(ARGS)

bench-maritime: $(DEV)  ## Loading, feeding and searching ten million positions
	$(BIN)/python -m benchmarks.maritime $(ARGS)

bench-alerts: $(DEV)  ## The delay from a sentence to a query and to an alert, with 1,000 alerts
	$(BIN)/python -m benchmarks.alerts $(ARGS)

bench-page: $(DEV) $(MODULES) test-programs  ## The map's effort layer, and 100,000 records, in Chromium
	$(BIN)/python -m benchmarks.page $(ARGS)

check-clickhouse: $(DEV)  ## Whether another engine reads the store, and agrees on its counts
	scripts/install-python --python $(BIN)/python --target .venv/chdb 'chdb~=4.6'
	$(BIN)/python -m benchmarks.clickhouse .venv/chdb

score-fishing: $(DEV)  ## Precision, recall and F1 of apparent fishing: make score-fishing LABELLED=folder
	$(BIN)/python -m benchmarks.fishing $(LABELLED)

# Linters

LINTERS := lint-types lint-harbor-types lint-web lint-imports lint-style lint-chart
.PHONY: lint linters $(LINTERS)

lint:  ## Every linter, even if one fails
	@+$(TOGETHER) --keep-going --output-sync linters

linters: $(LINTERS)

lint-style: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

lint-types: $(DEV)
	$(BIN)/mypy

lint-harbor-types: $(DEV) harbor
	$(BIN)/mypy --python-executable $(HARBOR)/bin/python --python-version 3.12 \
		--cache-dir .mypy_cache/harbor mothership/evals/harbor/*.py

lint-imports: $(DEV)
	$(BIN)/lint-imports

lint-web: $(MODULES)
	npm --prefix web run lint

lint-chart: $(DEV)
	$(BIN)/python -m tests.cluster helm lint --strict charts/mothership \
		--values charts/mothership/ci/minimal-values.yaml

# Installation

INSTALL := scripts/install-python --python $(BIN)/python --constraint constraints.txt
SANDBOX_PACKAGES := from mothership import agents; print(*agents.read("shippy").packages, sep="\n")
# A sandbox sees the packages read-only, and cannot cache their bytecode. This skips their own
# tests, and tolerates files that are only data or are written for another Python.
COMPILE := $(BIN)/python -m compileall -qq -j0 -x '/tests?/' .venv/lib agent_runtime || true

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Mothership needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@PYTHON="$(PYTHON)" scripts/install-system python3-venv
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

$(INSTALLED): pyproject.toml constraints.txt agents/shippy/agent.yaml | $(UV)
	@echo "Installing Mothership and Shippy's packages into .venv"
	$(INSTALL) --editable '.[maritime]'
	$(BIN)/python -c '$(SANDBOX_PACKAGES)' >.venv/sandbox-packages.txt
	$(INSTALL) --requirement .venv/sandbox-packages.txt
	$(COMPILE)
	@touch $@

$(DEV): $(INSTALLED)
	@echo "Installing the development tools into .venv"
	$(INSTALL) --editable '.[maritime,dev]'
	@touch $@

$(HARBOR)/installed: pyproject.toml constraints-harbor.txt | $(UV)
	@scripts/install-harbor $(HARBOR)
	@touch $@

$(MODULES): web/package-lock.json
	@scripts/install-system npm
	@echo "Installing the web page's pinned packages into web/node_modules"
	npm --prefix web ci --loglevel=error

$(PAGE): $(MODULES) $(shell find web/src web/scripts web/index.html)
	npm --prefix web run --silent build

.PHONY: bubblewrap seaweedfs test-programs

bubblewrap:
	@scripts/install-system bubblewrap

seaweedfs: $(DEV)
	@$(BIN)/python -m tests.store.seaweedfs

test-programs:
	@scripts/install-system bubblewrap chromium iproute2 pgbouncer postgresql
