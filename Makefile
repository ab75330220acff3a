PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
MODULES := web/node_modules/.package-lock.json
PAGE := mothership/page/index.html
HARBOR := .venv/harbor
SYSTEM := bubblewrap postgresql chromium iproute2
PARALLEL ?= --numprocesses=auto --maxprocesses=4 --dist=loadfile
BUILDER ?= docker
AGENTS ?= shippy
TAG ?= $(shell sed -n 's/^appVersion: //p' charts/mothership/Chart.yaml)

.PHONY: run page harbor test test-fast test-cluster test-openclaw bench bench-maritime bench-overload soak lint format generate lock cluster-up cluster-down

run: $(INSTALLED) $(PAGE) bubblewrap  ## Start embedded mode
	$(BIN)/mothership dev $(ARGS)

page: $(PAGE)  ## Build the web page

harbor: $(HARBOR)/installed  ## Install Harbor, with a Python of its own

test: $(INSTALLED) $(PAGE) harbor $(SYSTEM)  ## Every test but those of OpenClaw
	$(BIN)/pytest $(PARALLEL) -m "not cluster"
	@$(MAKE) --no-print-directory test-cluster

test-fast: $(INSTALLED) $(PAGE) harbor $(SYSTEM)  ## Without cluster and installation
	$(BIN)/pytest $(PARALLEL) -m "not cluster and not install" $(ARGS)

test-cluster: $(INSTALLED)  ## The cluster suite alone
	@scripts/test-cluster $(ARGS)

test-openclaw: $(INSTALLED)  ## Real OpenClaw on the test cluster, which `make test` leaves out
	@scripts/test-cluster --openclaw $(ARGS)

bench: $(INSTALLED)  ## Opening, streaming and scale, on a test cluster of its own
	@scripts/bench $(ARGS)

bench-overload: cluster-up  ## What one user who does everything harmful costs another
	tests/cluster/run python -m benchmarks.overload

soak: $(INSTALLED)  ## 500 conversations while the parts are killed, and 500 more to watch memory
	@scripts/soak $(ARGS)

bench-maritime: $(INSTALLED)  ## Loading and searching ten million positions
	$(BIN)/python -m benchmarks.maritime

.PHONY: images

images:  ## Build the images and push them: make images REGISTRY=registry.example.org/team [TAG=...]
	@BUILDER="$(BUILDER)" scripts/push-images "$(REGISTRY)" "$(TAG)" "$(AGENTS)" $(ARGS)

cluster-up: $(INSTALLED)  ## A test cluster with the images built and the chart installed
	$(BIN)/python -m tests.cluster up

cluster-down: $(INSTALLED)
	$(BIN)/python -m tests.cluster down

lint: $(INSTALLED) $(MODULES) harbor
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --python-executable $(HARBOR)/bin/python --python-version 3.12 \
		--cache-dir .mypy_cache/harbor mothership/evals/harbor/*.py
	$(BIN)/lint-imports
	npm --prefix web run lint
	$(BIN)/python -m tests.cluster helm lint --strict charts/mothership \
		--values charts/mothership/ci/minimal-values.yaml

format: $(INSTALLED) $(MODULES)
	npm --prefix web run format
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

generate: $(INSTALLED)  ## Rewrite the CRDs, the plain manifests and the WebSocket schema
	$(BIN)/python scripts/generate.py

lock: $(INSTALLED)  ## Pin what pyproject.toml allows; ARGS=--upgrade moves the pins
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra maritime --extra dev --no-annotate \
		--custom-compile-command "make lock" --output-file constraints.txt pyproject.toml $(ARGS)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.12 --extra harbor --no-annotate \
		--prerelease disallow --custom-compile-command "make lock" \
		--output-file constraints-harbor.txt pyproject.toml $(ARGS)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Mothership needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-package python3-venv
	@echo "Installing Mothership and its pinned dependencies into .venv"
	[ -x $(BIN)/python ] || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[maritime,dev]'
	@touch $@

$(HARBOR)/installed: pyproject.toml constraints-harbor.txt | $(INSTALLED)
	@scripts/install-harbor $(HARBOR)
	@touch $@

$(MODULES): web/package-lock.json
	@command -v npm >/dev/null || scripts/install-package npm
	@echo "Installing the web page's pinned packages into web/node_modules"
	npm --prefix web ci --loglevel=error

$(PAGE): $(MODULES) $(shell find web/src web/scripts web/index.html)
	npm --prefix web run --silent build

.PHONY: $(SYSTEM)

chromium:
	@command -v chromium >/dev/null || scripts/install-package chromium

# Elsewhere than on Linux, the preflight of `mothership dev` says what to do.
bubblewrap:
	@[ "$$(uname)" != Linux ] || command -v bwrap >/dev/null || scripts/install-package bubblewrap

iproute2:
	@command -v ip >/dev/null || [ -x /usr/sbin/ip ] || scripts/install-package iproute2

postgresql:
	@command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || \
		scripts/install-package postgresql
	@command -v pgbouncer >/dev/null || [ -x /usr/sbin/pgbouncer ] || scripts/install-package pgbouncer
