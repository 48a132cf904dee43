# shellcheck shell=bash
# shellcheck disable=SC2034 # The variables are for the scripts that source this.
# What the release scripts share. `build`, `notices` and `action` also run on macOS, so they keep to Bash 3.2.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PLATFORMS=(linux-amd64 linux-arm64 darwin-amd64 darwin-arm64)

# Status 2 is also trueup's "could not judge", so a fault of the Action never looks like a failed rollout.
die() { echo "${0##*/}: $*" >&2; exit 2; }

workspace_field() { sed -n "/^\[workspace.package\]/,/^\[/s/^$1 = \"\(.*\)\"/\1/p" "$ROOT/Cargo.toml"; }

# A version has no `+build`, which an image's tag cannot hold.
is_version() { [[ $1 =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; }

archive_name() { echo "trueup-$1-$2.tar.gz"; } # VERSION PLATFORM

checksum_of() { awk -v name="$1" '$2 == name { print $1 }' "$2"; } # NAME CHECKSUMS_FILE

# This machine, in Go's words, as krew and images have it.
host_platform() {
    local os arch
    case $(uname -s) in
        Linux) os=linux ;;
        Darwin) os=darwin ;;
        *) die "releases have no binary for $(uname -s)" ;;
    esac
    case $(uname -m) in
        x86_64) arch=amd64 ;;
        aarch64 | arm64) arch=arm64 ;;
        *) die "releases have no binary for $(uname -m)" ;;
    esac
    echo "$os-$arch"
}

# Sets HOME_PAGE, IMAGE and CHARTS from REGISTRY and GitHub's variables, since the repository names no home of its own.
set_addresses() {
    [[ ${REGISTRY:-} =~ ^[a-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)*$ ]] ||
        die "set the repository variable REGISTRY to the image registry's HOST or HOST/PATH, in lower case"
    local repository prefix=$REGISTRY
    repository=$(tr '[:upper:]' '[:lower:]' <<<"${GITHUB_REPOSITORY:?}")
    [[ $prefix == */* ]] || prefix+=/${repository%/*}
    HOME_PAGE=${GITHUB_SERVER_URL:?}/$GITHUB_REPOSITORY
    IMAGE=$prefix/${repository#*/}
    # Helm adds the chart's name, which beside the image would take the image's own tag.
    CHARTS=oci://$prefix/charts
}

VERSION=$(workspace_field version)
