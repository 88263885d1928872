# Gazebo has an environment of its own, so that nothing else needs it. See docs/simulator.md.
GAZEBO_BIN := .gazebo/bin
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$$CONDA_EXE")
# The transport and message bindings and Mesa serve only the window and the pictures.
GAZEBO_PACKAGES := python=3.11 'pip>=25.3' gz-sim=10.1.0 gz-sim-python gz-math-python \
	sdformat-python gz-transport-python gz-msgs-python mesalib
GAZEBO_SOURCES := $(PACKAGING) MANIFEST.in package.xml \
	$(shell find active_tactile cmake config launch -type f ! -path '*/__pycache__/*' ! -name '*.so' \
		| grep -Ev '^active_tactile/(msg|srv|action)/')
GAZEBO_BAG := build/gazebo-training

.PHONY: gazebo test-gazebo gazebo-model gazebo-paper-model gazebo-bench

gazebo: .gazebo/.package

test-gazebo: gazebo
	$(GAZEBO_BIN)/pytest -m gazebo test/simulation/gazebo test/nodes/test_gazebo_rig.py $(ARGS)

gazebo-model: gazebo
	rm -rf $(GAZEBO_BAG) && mkdir -p $(dir $(GAZEBO_BAG))
	$(GAZEBO_BIN)/active-tactile record --rig gazebo --seed 1 -o $(GAZEBO_BAG)
	$(GAZEBO_BIN)/active-tactile train $(GAZEBO_BAG) -o active_tactile/models/gazebo.npz
	$(MAKE) gazebo

# Gazebo's environment has no torch, so .venv fits the GPs.
gazebo-paper-model: gazebo .venv/.test
	rm -rf $(GAZEBO_BAG) && mkdir -p $(dir $(GAZEBO_BAG))
	$(GAZEBO_BIN)/active-tactile record --rig gazebo --viscosity 1,130,1300 --grasps 9 --shakes 9 \
		--seed 1 -o $(GAZEBO_BAG)
	$(BIN)/active-tactile train $(GAZEBO_BAG) --preset paper -o active_tactile/models/paper-gazebo.npz
	$(MAKE) gazebo

gazebo-bench: gazebo
	$(GAZEBO_BIN)/python -m benchmarks.gazebo $(ARGS)

.gazebo/.environment:
	@test -n '$(CONDA)' || { echo 'make gazebo needs micromamba, mamba or conda:' \
		'install one as https://mamba.readthedocs.io describes, or name it with CONDA=PATH' >&2; exit 2; }
	@echo "Installing Gazebo from conda-forge into .gazebo; it is a download of 840 MB." >&2
	@rm -rf .gazebo
	@'$(CONDA)' create --quiet --yes --prefix '$(CURDIR)/.gazebo' \
		--override-channels --channel conda-forge $(GAZEBO_PACKAGES) >&2
	@touch $@

# Built from a copy, since CMake refuses a Python that lies inside the source folder.
# setup.py takes the messages from build/stage if they are current.
.gazebo/.package: .gazebo/.environment $(GAZEBO_SOURCES)
	@echo "Installing the package into .gazebo; building the ROS messages takes a minute or two." >&2
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
		cp --parents $(GAZEBO_SOURCES) README.md LICENSE "$$copy" && \
		if [ -d build/stage ]; then cp -r --parents build/stage "$$copy"; fi && \
		PYTHONNOUSERSITE=1 $(GAZEBO_BIN)/python -m pip install --quiet --root-user-action=ignore \
			$(PINNED) "$$copy[ros]" hypothesis pytest pytest-timeout >&2
	@touch $@
