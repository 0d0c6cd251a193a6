# shellcheck shell=bash
# What the scripts share: installing what is missing, and finding a prebuilt
# DuckDB, which saves half an hour of compiling. Source it from the repository's root.

# The release that the duckdb crate in Cargo.lock was made for.
duckdb_version=2.0.0-r.1
target_dir=${CARGO_TARGET_DIR:-target}
[[ $target_dir == /* ]] || target_dir=$PWD/$target_dir
cargo_flags=(--locked --no-default-features)

say() { printf '==> %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

fail() {
  printf 'error: %s\n' "$1" >&2
  shift
  [[ $# -eq 0 ]] || printf '  %s\n' "$@" >&2
  exit 1
}

require_rust() {
  has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  has cargo || fail "cargo is not installed" "install Rust with rustup, then run this again"
}

# Installs what is missing of the Debian packages that the build needs, and of those named.
install_packages() {
  local package missing=() as_root=()
  set -- unixodbc-dev tzdata "$@"
  has cc || set -- build-essential "$@"
  if ! has apt-get; then
    say "there is no apt here: see that you have the counterparts of these Debian packages: $*"
    say "the build needs a C compiler and unixODBC (brew install unixodbc, dnf install gcc unixODBC-devel)"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  if [[ $EUID -ne 0 ]]; then
    has sudo || fail "some packages are missing, and there is no sudo" "as root: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  # The tests start servers of their own. While this policy file exists, a package starts no service.
  "${as_root[@]}" bash -s -- "${missing[@]}" >&2 <<'ROOT' || fail "cannot install ${missing[*]}"
set -eu
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
  trap 'rm -f "$policy"' EXIT
  printf '#!/bin/sh\nexit 101\n' >"$policy"
  chmod +x "$policy"
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -q </dev/null || true
apt-get install -q -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" </dev/null
ROOT
}

# Runs the suite's tests whose name or reason for being ignored matches each of two patterns.
run_tests_marked() {
  local suite=(cargo test "${cargo_flags[@]}" --features failpoints --test suite --) listed name names=()
  # Unlike --list, --bench prints the reasons. It runs no test.
  listed=$("${suite[@]}" --bench)
  while read -r _ name _; do
    names+=("$name")
  done < <(grep '^test .* \.\.\. ' <<<"$listed" | grep -E -- "$1" | grep -E -- "${2:-.}")
  [[ ${#names[@]} -gt 0 ]] || fail "no test matches $*"
  "${suite[@]}" --include-ignored --exact "${names[@]}"
}

# Sets DUCKDB_LIB_DIR, or else has the duckdb crate download the library.
find_duckdb() {
  [[ -z ${DUCKDB_LIB_DIR:-} ]] || return 0
  local platform
  case $(uname -sm) in
    "Linux x86_64") platform=linux-x64 ;;
    "Linux aarch64") platform=linux-arm64 ;;
    "Darwin x86_64") platform=darwin-x64 ;;
    "Darwin arm64") platform=darwin-arm64 ;;
    *) platform= ;;
  esac
  local folder=$target_dir/duckdb/$duckdb_version-$platform
  if [[ -d $folder ]] || { [[ -n $platform ]] && has npm && fetch_duckdb "$platform" "$folder"; }; then
    export DUCKDB_LIB_DIR=$folder
  else
    say "npm could not supply DuckDB, so the duckdb crate will download it"
    cargo_flags+=(--features download-duckdb)
  fi
}

# DuckDB's makers ship the library inside their package for Node.js.
fetch_duckdb() {
  local platform=$1 folder=$2 scratch status=0
  say "fetching DuckDB $duckdb_version"
  mkdir -p "$target_dir/duckdb"
  scratch=$(mktemp -d "$target_dir/duckdb/fetch.XXXXXX") || return
  # The folder appears whole or not at all, so an interrupted fetch is never taken for a cached one.
  (
    cd "$scratch" &&
      npm pack --loglevel=error "@duckdb/node-bindings-$platform@$duckdb_version" >/dev/null &&
      tar -xzf ./*.tgz &&
      mkdir lib && find package \( -name 'libduckdb.*' -o -name duckdb.dll \) -exec mv {} lib \; && mv lib "$folder"
  ) || status=$?
  rm -rf "$scratch"
  return $status
}
