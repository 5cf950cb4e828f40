PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin

# uv is several times faster, but does not read pip's settings, so pip has the last word.
define install
$(BIN)/pip install --quiet --constraint requirements.txt uv
$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.txt --editable $(1) \
	|| $(BIN)/pip install --quiet --constraint requirements.txt --editable $(1)
$(BIN)/python -m compileall -q arena actors services viewer
endef

.PHONY: demo test test-slow test-faults lint

demo: .venv/.arena
	$(BIN)/arena run casino --no-tui

test: .venv/.arena-dev
	$(BIN)/python -m tests.tiers L0 L1

test-slow: .venv/.arena-dev
	$(BIN)/pytest -m slow -n 2 --dist worksteal --timeout 3600

test-faults: .venv/.arena-dev
	$(BIN)/pytest -m "" -n 2 tests/test_faults.py

lint: .venv/.arena-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "arena needs Python 3.11 to 3.14, since Ray has no later build; name it with: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.arena: pyproject.toml requirements.txt | $(BIN)/pip
	$(call install,.)
	touch $@

.venv/.arena-dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(call install,'.[dev]')
	touch $@ .venv/.arena
