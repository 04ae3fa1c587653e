#!/usr/bin/env bash
# Installs mocap-synth from this checkout into a virtual environment, with the system packages that it needs.
#   scripts/setup.sh        to use it, for training and S3 too
#   scripts/setup.sh dev    to test it as well
# VENV names the environment (.venv) and PYTHON the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}
packages=(libx11-6 libxrender1 libxfixes3 libxi6 libxkbcommon0 libxxf86vm1 libsm6 libgl1)
extras=s3,smplx,train
if [ "${1:-}" = dev ]; then
    packages+=(redis-server chromium)
    command -v npm >/dev/null || packages+=(npm)
    extras=dev
fi

apt_install() {
    echo "Installing system packages: $*"
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

if command -v apt-get >/dev/null; then
    missing=()
    for package in "${packages[@]}"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
else
    echo "There is no apt-get here. If they are missing, install your system's: ${packages[*]}"
fi

if [ ! -x "$venv/bin/pip" ]; then
    python=
    for candidate in ${PYTHON:-python3.11 python3.13 python3}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 13)])' 2>/dev/null; then
            python=$candidate
            break
        fi
    done
    if [ -z "$python" ]; then
        echo "Blender's bpy exists for Python 3.11 and 3.13 only. Install one (for example: uv python install 3.11)" >&2
        echo "and run again, with PYTHON set to it if it is not on the PATH." >&2
        exit 1
    fi
    "$python" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    "$python" -m venv "$venv"
fi

echo "Installing mocap-synth and its Python packages into $venv"
"$venv/bin/pip" install -qq -c constraints.txt -e ".[$extras]"
# pip leaves an editable package uncompiled, and under PYTHONDONTWRITEBYTECODE every command would then compile it
"$venv/bin/python" -m compileall -q synth
if [ "$extras" = dev ]; then
    npm install --silent --no-save --prefix "$venv/node" @biomejs/biome@2.6.9  # the web page's linter
    # rtmlib's requirements name two more builds of OpenCV, which would overwrite ours
    "$venv/bin/pip" install -qq --no-deps rtmlib==0.0.16
fi
