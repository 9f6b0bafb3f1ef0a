PYTHON ?= python3
PORT ?= 8000
BIN = .venv/bin

.PHONY: run quick test lint lock bench

run: .venv/.installed
	@PRICEDESK_DEMO_HOME=.demo exec $(BIN)/python manage.py demo --port $(PORT)

# Under a minute: the linters but mypy, the pure code's cases, and one store's nights. No browser, server or fuzzing.
quick: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 --dist worksteal --no-migrations -m 'not (hypothesis or real_llm)' $(ARGS) \
		tests/rulebooks tests/batches/readers tests/batches/domain tests/batches/checks/test_three_nights.py \
		--ignore tests/batches/readers/test_fuzz.py --ignore tests/batches/readers/freetext/test_misbehaving.py

# Set DATABASE_URL to test on PostgreSQL. Pass pytest options as ARGS.
test: .venv/.installed-dev .venv/.browser
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# After a change to requirements.txt or the dev group. Other versions stay, unless ARGS=--upgrade.
lock: .venv/.made
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet -c requirements.lock uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command 'make lock' \
		requirements.txt --group dev --output-file requirements.lock $(ARGS)

# Needs PostgreSQL's server. Pass options as ARGS, such as --help.
# Our source is compiled first, as pip has done for theirs.
bench: .venv/.installed .bench/.installed
	$(BIN)/python -m compileall -q pricedesk batches rulebooks evaluation
	$(BIN)/python -m evaluation.benchmarks $(ARGS)

# The peers alone: datacompy requires an older polars than ours.
.bench/.installed: pyproject.toml
	test -x .bench/bin/python || $(PYTHON) -m venv .bench
	.bench/bin/python -m pip install --quiet "pip>=25.1"
	.bench/bin/python -m pip install --quiet --group bench
	@touch $@

.venv/.made:
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	@touch $@

.venv/.installed: .venv/.made requirements.txt requirements.lock
	$(BIN)/python -m pip install --quiet -r requirements.txt -c requirements.lock
	@touch $@

.venv/.installed-dev: .venv/.made requirements.txt requirements.lock pyproject.toml
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock
	@$(BIN)/python -m pip install --quiet --dry-run --no-index -r requirements.txt --group dev \
		|| { echo "requirements.lock is out of date. Run: make lock"; exit 1; }
	@touch $@

# The machine's own Chromium, else Debian's where we may install it, else Playwright's.
.venv/.browser: .venv/.installed-dev
	@test -n "$$PRICEDESK_CHROMIUM" || command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { test "$$(id -u)" = 0 && command -v apt-get >/dev/null && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium
	@touch $@
