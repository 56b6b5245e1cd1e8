PYTHON ?= python3
BIN := .venv/bin
PUBLISHED := gr00t_wbc homie robomimic asap rl_mjlab holosoma rl_lab falcon openwbt rl_gym
BASE ?= HEAD^

.PHONY: run test quick lint format same-runs speed reproduce scores tracking manipulation robots \
	plain-mujoco walking-speeds learn-catalogue margins conformance planted-mistakes false-alarms pick-figures \
	log-figures program-holosoma program-deploy-real pretrain wheel-check

run: .venv/can-run ## Open the viewer, or without a display run a short comparison.
	@tools/system-packages.sh run
	@if [ -n "$$DISPLAY" ] || [ "$$(uname)" != Linux ]; then $(BIN)/surefoot; else \
		echo "There is no display, so here is a short comparison instead of the viewer." && \
		$(BIN)/surefoot bench tour holosoma holosoma_ppo --seeds 0-3 --videos none --out runs/first && \
		$(BIN)/surefoot video runs/first --seed 0 --from 100 --to 115 -o runs/first/comparison.mp4; fi

test: .venv/ready
	@tools/system-packages.sh test
	$(BIN)/pytest --numprocesses 2 --dist loadfile

quick: .venv/ready ## The tests that need no window, browser, torch or cluster, and are short.
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports --no-cache --no-logo

format: .venv/ready
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

speed: .venv/ready ## The figures in docs/performance.md.
	@tools/system-packages.sh test
	xvfb-run -a -s "-screen 0 1920x1080x24" $(BIN)/python tools/speed

same-runs: .venv/ready ## Check that runs still equal those of the commit BASE, bit for bit.
	$(BIN)/python tools/compare_release.py $(BASE)

reproduce: .venv/ready ## The published tables in docs/validation.md.
	$(BIN)/surefoot bench tour $(PUBLISHED) --published --seeds 0-49 --out runs/published
	$(BIN)/surefoot bench tour90 $(PUBLISHED) --published --seeds 0-19 --out runs/published90

scores: .venv/ready ## The whole field, as in docs/tour.md and docs/scenarios.md.
	$(BIN)/surefoot bench tour all --out runs/field
	$(BIN)/surefoot bench scenarios all --out runs/scenarios

tracking: .venv/ready ## The trackers' figures in docs/validation.md.
	$(BIN)/surefoot bench tracking all --published --out runs/tracking-published
	$(BIN)/surefoot bench tracking twist2 --out runs/tracking-defaults

manipulation: .venv/ready ## The table in docs/manipulation.md.
	@tools/system-packages.sh run
	$(BIN)/surefoot demos record runs/demos
	[ -d runs/lora ] || $(BIN)/surefoot adapt runs/demos -o runs/lora
	[ -d runs/scratch ] || $(BIN)/surefoot adapt runs/demos --scratch -o runs/scratch
	$(BIN)/surefoot bench manipulation expert small runs/lora runs/scratch --out runs/franka
	$(BIN)/surefoot bench manipulation expert --robot ur5e --out runs/ur5e

robots: .venv/ready ## Load the robots of example-robot-data (131 MB), as in docs/validation.md.
	$(BIN)/python tools/check_robots.py

plain-mujoco: .venv/ready ## Compare the MJCFs in the folders MODELS=a:b with MuJoCo's own load of them.
	SUREFOOT_MODELS="$(MODELS)" SUREFOOT_SEEDS=500 $(BIN)/pytest tests/sim/test_plain_mujoco.py

walking-speeds: .venv/ready ## The speeds of the quadrupeds' and H1s' policies.
	$(BIN)/python tools/walking_speeds.py

learn-catalogue: .venv/ready ## Learn each catalogue walker back from its own trace.
	$(BIN)/python tools/learn_catalogue.py

margins: .venv/ready ## The catalogue's margins that preflight shows, where they are stale.
	$(BIN)/python tools/catalogue_margins.py

conformance: .venv/ready ## Compare observations, targets and torques with the real trainers'.
	$(BIN)/python tools/conformance

planted-mistakes: .venv/ready ## How many planted wiring mistakes check names.
	$(BIN)/python tools/planted_mistakes.py

false-alarms: .venv/ready ## How often the gate fails two equal policies, as in docs/validation.md.
	$(BIN)/python tools/false_alarms.py

pick-figures: .venv/ready ## The figures for pick in docs/validation.md.
	$(BIN)/python tools/pick_figures.py

log-figures: .venv/ready ## The figures for real robots. LOGS names a folder with the public logs.
	$(BIN)/python tools/log_figures.py $(LOGS)

program-holosoma: .venv/ready ## holosoma's client walks. ENVIRONMENT has holosoma-inference[unitree].
	$(BIN)/python tools/program_figures.py holosoma "$(ENVIRONMENT)"

program-deploy-real: .venv/ready ## So does deploy_real.py, of the CHECKOUT, in an INTERPRETER with its SDK.
	$(BIN)/python tools/program_figures.py deploy-real "$(CHECKOUT)" "$(INTERPRETER)"

pretrain: .venv/ready
	@tools/system-packages.sh run
	$(BIN)/python tools/pretrain.py policies/builtin/small.onnx

wheel-check: | $(BIN)/python ## Install the built wheel elsewhere, and use it with an empty cache.
	@tools/system-packages.sh test
	tools/wheel-check.sh

$(BIN)/python:
	@tools/system-packages.sh setup
	$(PYTHON) -m venv .venv

# Only what the window and the benchmarks need.
.venv/can-run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# The extras and the developers' tools too, torch among them.
.venv/ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ .venv/can-run
