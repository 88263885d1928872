PYTHON ?= python3
BIN := .venv/bin
# Whatever changes the build or the dependencies. The install is editable, so Python files do not.
PACKAGING := setup.py setup.cfg pyproject.toml constraints.txt CMakeLists.txt \
	$(wildcard msg/* srv/* action/*)
PINNED := --constraint constraints.txt --build-constraint constraints.txt
IN_PARALLEL := --quiet --numprocesses 2 --dist loadfile --durations 10
MAKEFLAGS += --no-print-directory

.PHONY: demo test test-realtime test-rest test-load lint model paper-model reference bench bench-graph paper
.DEFAULT_GOAL := demo

demo: .venv/.ros
	@$(BIN)/active-tactile demo $(ARGS)

# One after the other, since the tests that run in real time need a core at once.
test: .venv/.test
	$(if $(ARGS),$(BIN)/pytest $(ARGS),@$(MAKE) --keep-going test-rest test-realtime)

test-realtime: .venv/.test
	$(BIN)/pytest $(IN_PARALLEL) -m 'realtime and not gazebo and not load'

test-rest: .venv/.test
	$(BIN)/pytest $(IN_PARALLEL) -m 'not realtime and not gazebo and not load'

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
	$(BIN)/active-tactile record --rig sim --calibration --seed 1 -o build/sim-training \
		--viscosity 1,1.3,1.7,2.2,3,4,5.5,8,12,18,27,40,60,90,130,190,280,400,560,760,1000,1300 \
		--fill 0.3,0.37,0.44,0.5,0.56,0.63,0.7 --grasps 2 --minutes 130
	$(BIN)/active-tactile train build/sim-training -o active_tactile/models/sim.npz

paper-model: .venv/.test
	rm -rf build/paper-training && mkdir -p build
	$(BIN)/active-tactile record --rig sim --viscosity 1,130,1300 --grasps 9 --shakes 9 --seed 1 \
		-o build/paper-training
	$(BIN)/active-tactile train build/paper-training --preset paper -o active_tactile/models/paper.npz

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
	@$(BIN)/pip install --quiet --disable-pip-version-check 'pip>=25.3'
	@touch $@

.venv/.ros: EXTRAS := ros
.venv/.test: EXTRAS := ros,train,test
.venv/.bench: EXTRAS := ros,train,bench
.venv/.ros .venv/.test .venv/.bench: $(PACKAGING) | .venv/.pip
	@echo "Installing into .venv; building the ROS messages takes a minute or two." >&2
	@$(BIN)/pip install $(PINNED) --editable '.[$(EXTRAS)]' >.venv/install.log 2>&1 || \
		{ tail -n 40 .venv/install.log; echo 'The install failed; see .venv/install.log.'; exit 1; } >&2
	@touch .venv/.ros $@

include gazebo.mk
