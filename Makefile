PYTHON ?= python3
BIN := .venv/bin
# Whatever changes the build or the dependencies. The install is editable, so Python files do not.
PACKAGING := setup.py setup.cfg pyproject.toml constraints.txt CMakeLists.txt \
	$(wildcard msg/* srv/* action/*)
PINNED := --constraint constraints.txt --build-constraint constraints.txt

.PHONY: demo test test-load lint model reference bench bench-graph paper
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

model: .venv/.test
	rm -rf build/sim-training && mkdir -p build
	$(BIN)/active-tactile record --rig sim --viscosity 1,16,80,250,625,1300 --grasps 12 --seed 1 \
		-o build/sim-training
	$(BIN)/active-tactile train build/sim-training -o active_tactile/models/sim.npz

reference: .venv/.ros
	$(BIN)/python docs/make_reference.py

bench: .venv/.bench
	$(BIN)/python -m benchmarks.decision_speed $(ARGS)

bench-graph: .venv/.test
	PYTHONPATH=test $(BIN)/python -m benchmarks.graph $(ARGS)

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
