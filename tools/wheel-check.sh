#!/bin/sh
# What a user without the checkout gets: the built wheel, an empty cache and no mirror.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/source"
git ls-files -z | xargs -0 cp --parents -t "$scratch/source"
.venv/bin/python -m venv "$scratch/venv"
cd "$scratch"
venv/bin/python -m pip wheel --quiet --no-deps --wheel-dir . ./source
mv source/tests/plugin source/tests/formats/flags-1.txt .
rm -r source
venv/bin/python -m pip install --quiet surefoot-*.whl ./plugin

unset SUREFOOT_MIRROR
export SUREFOOT_CACHE="$scratch/cache"
# No help needs an extra, and a mistyped command gets a suggestion.
{ cut -d: -f1 flags-1.txt; printf '%s\n' preflight pick "robots show" "bench manipulation"; } |
    xargs -L 1 -P 2 sh -c 'venv/bin/surefoot "$@" --help >/dev/null' surefoot
venv/bin/surefoot benh 2>&1 | grep -q "did you mean .surefoot bench"

venv/bin/surefoot bench sprint holosoma --speed 0.5 --seeds 0 --videos none
venv/bin/surefoot bench tour holosoma --seeds 0 --videos 1 --out tour
venv/bin/surefoot bench scenarios holosoma_ppo --tests terrain/rough --repeats 1 --videos none
venv/bin/surefoot bench tracking holosoma_dance --dry-run
test -s venv/lib/*/site-packages/surefoot/policies/builtin/small.onnx
venv/bin/surefoot replay tour --verify
SUREFOOT_OFFLINE=1 xvfb-run -a -s "-screen 0 1280x720x24" venv/bin/surefoot --seconds 1 --record live.mcap
test -s tour/report.html
test -s live.mcap
echo "The wheel works."
