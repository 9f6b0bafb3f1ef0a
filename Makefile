PYTHON ?= python3
PORT ?= 8000
BIN = .venv/bin

.PHONY: run test lint bench

run: .venv/.installed
	@PRICEDESK_DEMO_HOME=.demo exec $(BIN)/python manage.py demo --port $(PORT)

# Set DATABASE_URL to test on PostgreSQL. Pass pytest options as ARGS.
test: .venv/.installed-dev .venv/.browser
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# Needs PostgreSQL's server. The peers get an environment of their own. Pass options as ARGS, such as --help.
# Our source is compiled first, as pip has done for theirs.
bench: .bench/.installed
	.bench/bin/python -m compileall -q pricedesk batches rulebooks evaluation
	.bench/bin/python -m evaluation.benchmarks $(ARGS)

.bench/.installed: requirements.txt pyproject.toml
	test -x .bench/bin/python || $(PYTHON) -m venv .bench
	.bench/bin/python -m pip install --quiet "pip>=25.1"
	.bench/bin/python -m pip install --quiet -r requirements.txt --group bench
	@touch $@

.venv/.installed: requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet -r requirements.txt
	@touch $@

.venv/.installed-dev: .venv/.installed pyproject.toml
	$(BIN)/python -m pip install --quiet -r requirements.txt --group dev
	@touch $@

# The machine's own Chromium, else Debian's where we may install it, else Playwright's.
.venv/.browser: .venv/.installed-dev
	@test -n "$$PRICEDESK_CHROMIUM" || command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { test "$$(id -u)" = 0 && command -v apt-get >/dev/null && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium
	@touch $@
