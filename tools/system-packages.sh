#!/bin/sh
# Installs the Debian packages that a make target needs when run as root, and otherwise names them.
set -eu
[ "$(uname)" = Linux ] || exit 0

gl="libgl1 libglx-mesa0 libgl1-mesa-dri libegl1 libosmesa6"
case "$1" in
setup)
    "${PYTHON:-python3}" -c "import ensurepip" 2>/dev/null && exit 0
    wanted="python3-venv"
    ;;
run) wanted="$gl" ;;
test) wanted="$gl xvfb xauth xdotool chromium fontconfig fonts-droid-fallback" ;;
esac

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian. If something is missing, install the equivalents of: $wanted" >&2
    exit 0
fi
missing=""
for package in $wanted; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
    echo "Installing$missing ..." >&2
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
else
    echo "Some system packages are missing. To install them: sudo apt-get install$missing" >&2
fi
