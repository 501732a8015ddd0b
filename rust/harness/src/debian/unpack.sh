# Unpacks Debian's packages into a folder. Needs apt and dpkg, but not root, and installs nothing system-wide.
# One of the other scripts in this folder follows this text. It gets the folder as $prefix, and prints one path.
set -euo pipefail

prefix=$(realpath -m "${1:?the folder is missing}")

# unpack FOLDER SUITE ARCHITECTURE PACKAGE...
unpack() {
    local root=$1 suite=$2 architecture=$3 state=$prefix/apt mirror apt package
    shift 3
    # A private apt state with an empty package database, so that apt downloads every dependency,
    # the C library included, from the mirror that this machine already uses.
    rm -rf "$state"
    mkdir -p "$state"/{lists/partial,cache/archives/partial,parts} "$root"
    : >"$state/status"
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/\?$' || true)
    [ -n "$mirror" ] || { echo "no Debian mirror in this machine's apt sources" >&2; exit 1; }
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/sources.list"
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts"
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state/cache"
        -o "APT::Sandbox::User=$(id -un)" -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    "${apt[@]}" update >&2
    "${apt[@]}" install -y --download-only --no-install-recommends "$@" >&2
    for package in "$state"/cache/archives/*.deb; do
        dpkg -x "$package" "$root"
    done
    rm -rf "$state"
}

# These hold for x86-64 packages that are unpacked into $prefix/root, along with patchelf.
lib=$prefix/root/usr/lib/x86_64-linux-gnu
loader=$lib/ld-linux-x86-64.so.2
patchelf=("$loader" --library-path "$lib" "$prefix/root/usr/bin/patchelf")
