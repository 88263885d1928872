PYTHON ?= python3
BIN := .venv/bin
# Whatever changes the build or the dependencies. The install is editable, so Python files do not.
PACKAGING := setup.py setup.cfg pyproject.toml constraints.txt CMakeLists.txt \
	$(wildcard msg/* srv/* action/*)
PINNED := --constraint constraints.txt --build-constraint constraints.txt

.PHONY: demo test test-load lint model reference bench paper
.DEFAULT_GOAL := demo

demo: .venv/.ros
	@$(BIN)/active-tactile demo $(ARGS)

test: .venv/.test
	$(BIN)/pytest $(ARGS)

# Takes over an hour. The two hosts need root, iproute2, nftables and faketime.
test-load: .venv/.test
	$(BIN)/pytest -m load -s $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/.ros
	$(BIN)/python docs/make_reference.py

bench: .venv/.bench
	$(BIN)/python -m benchmarks.decision_speed $(ARGS)

paper: .venv/.test
	$(BIN)/python -m benchmarks.paper $(ARGS)

.venv/.pip:
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet 'pip>=25.3'
	@touch $@

.venv/.ros: EXTRAS := ros
.venv/.test: EXTRAS := ros,train,test
.venv/.bench: EXTRAS := ros,train,bench
.venv/.ros .venv/.test .venv/.bench: $(PACKAGING) | .venv/.pip
	@echo "Installing into .venv; building the ROS messages takes a minute or two." >&2
	@$(BIN)/pip install --quiet $(PINNED) --editable '.[$(EXTRAS)]' >&2
	@touch .venv/.ros $@

include gazebo.mk
