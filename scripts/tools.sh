# shellcheck shell=bash
# Sourced from the top of the repository. Installs the Python and Node.js packages that the
# extended tests and the linters need, unless they are there, and puts them on PATH.

if ! command -v npm >/dev/null || ! python3 -c 'import ensurepip' 2>/dev/null; then
    echo "This needs Node.js with npm, and Python with venv. On Debian: apt-get install npm python3-venv" >&2
    exit 1
fi
target=$(cargo metadata --format-version 1 --no-deps | python3 -c 'import json, sys; print(json.load(sys.stdin)["target_directory"])')

# Installs each of these programs that is missing, from the Debian package of its name.
need() {
    local program sudo=
    [ "$(id -u)" -eq 0 ] || sudo=sudo
    for program in "$@"; do
        command -v "$program" "$program-browser" >/dev/null && continue
        command -v apt-get >/dev/null || { echo "This needs $program; install it." >&2 && exit 1; }
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$program" >/dev/null
    done
}

# Installs the Node.js packages of a folder, unless they are there.
npm_packages() {
    [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] ||
        npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel error
}

[ -x "$target/venv/bin/pip" ] || python3 -m venv "$target/venv"
cat tests/extended/requirements.txt tests/extended/*/requirements.txt >"$target/requirements.txt"
"$target/venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$target/requirements.txt"
npm_packages tests/extended
export PATH="$target/venv/bin:$PWD/tests/extended/node_modules/.bin:$PATH"
