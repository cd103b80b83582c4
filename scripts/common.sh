# Shared by the scripts: they run from the project's root and install what is missing, saying so first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/tmp}"

if ! command -v cargo >/dev/null; then
    echo "Matchlight is built with Rust 1.95 or later. Install it from https://rustup.rs and run this again." >&2
    exit 2
fi

# Installs Debian packages. Elsewhere, the system is taken as it is.
need() {
    command -v apt-get >/dev/null || return 0
    local missing=() package elevate=()
    for package in "$@"; do
        [[ "$(dpkg-query -W -f='${Status}' "$package" 2>/dev/null)" == *" installed" ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt: ${missing[*]}" >&2
    ((EUID == 0)) || elevate=(sudo)
    "${elevate[@]}" apt-get update -qq >&2
    "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

need_driver() {
    command -v cc >/dev/null || need build-essential
    need libvulkan1
    if [[ -z "${VK_DRIVER_FILES:-}" ]] && ! compgen -G "/usr/share/vulkan/icd.d/*.json" >/dev/null &&
        ! compgen -G "/etc/vulkan/icd.d/*.json" >/dev/null; then
        need mesa-vulkan-drivers
    fi
}

need_window_libraries() {
    need libxkbcommon-x11-0 libxcursor1 libxi6 libxrandr2 libx11-xcb1
}

need_micromamba() {
    if ! command -v micromamba >/dev/null; then
        echo "This needs $1 from conda-forge. Install micromamba, which fetches it, and try again." >&2
        exit 2
    fi
    echo "Installing $1 from conda-forge" >&2
}

need_python() {
    if ! cmp -s requirements.txt .venv/requirements.txt; then
        python3 -c "import ensurepip" 2>/dev/null || need python3-venv
        echo "Installing requirements.txt into .venv" >&2
        python3 -m venv .venv
        .venv/bin/python -m pip install --quiet -r requirements.txt >&2
        cp requirements.txt .venv/
    fi
    # The package is taken from the checkout, once its extension module has been built.
    echo "$PWD/crates/python" >"$(.venv/bin/python -c "import site; print(site.getsitepackages()[0])")/matchlight.pth"
}

# Has the package in .venv use the extension module of this profile's build.
use_extension() {
    local folder suffix=so
    folder="$(cd "${CARGO_TARGET_DIR:-target}/$1" && pwd)"
    [[ "$(uname)" != Darwin ]] || suffix=dylib
    ln -sf "$folder/libmatchlight_python.$suffix" crates/python/matchlight/_native.abi3.so
}

# Clippy compiles our crates here, so that the dependencies are not gone through a second time just for it.
linted() {
    RUSTC_WORKSPACE_WRAPPER="$(rustup which clippy-driver 2>/dev/null || command -v clippy-driver)" \
        CLIPPY_ARGS=-Dwarnings cargo "$1" --locked "${@:2}"
}
