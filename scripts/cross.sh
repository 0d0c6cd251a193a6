# shellcheck shell=bash
# Building for Windows on Linux, with MinGW, and running the result under Wine. Source it after scripts/prepare.sh.

windows_target=x86_64-pc-windows-gnu
windows_dir=${target_dir:?}/windows
# What must lie beside mirrorpond.exe.
windows_libraries=$target_dir/duckdb/${duckdb_version:?}-win32-x64
windows_rustflags=

prepare_windows() {
  install_packages gcc-mingw-w64-x86-64
  [[ -d $windows_libraries ]] || fetch_duckdb win32-x64 "$windows_libraries" ||
    fail "cannot fetch DuckDB's library for Windows" "it comes from npm: see that npm is installed and can reach its registry"

  local sysroot
  sysroot=$windows_dir/rust-$(rust_release)
  if [[ ! -d $sysroot ]]; then
    [[ ! -d $(rustc --print target-libdir --target $windows_target) ]] || return 0
    ! rustup target add $windows_target >/dev/null 2>&1 || return 0
    compile_standard_library "$sysroot"
  fi
  windows_rustflags=--sysroot=$sysroot
}

# Takes a command of cargo's, with its arguments.
cargo_for_windows() {
  CARGO_ENCODED_RUSTFLAGS=$windows_rustflags DUCKDB_LIB_DIR=$windows_libraries \
    cargo "$1" --locked --no-default-features --target $windows_target "${@:2}"
}

rust_release() { rustc --version | cut -d ' ' -f 2; }

# For a machine where rustup can't add the target. The result is a sysroot, so that only this step needs unstable flags.
compile_standard_library() {
  local scratch=$windows_dir/std name
  local library=$scratch/source/lib/rustlib/src/rust/library built=$scratch/sysroot/lib/rustlib/$windows_target/lib
  say "compiling Rust's standard library for Windows"
  has micromamba || fail "Rust has no standard library for Windows here" \
    "run \`rustup target add $windows_target\`, or install micromamba, which can fetch its source"
  rm -rf "$scratch"
  mkdir -p "$built" "$scratch/src"
  MAMBA_ROOT_PREFIX=$scratch/mamba micromamba create --yes --quiet --prefix "$scratch/source" --no-deps \
    --override-channels --channel conda-forge "rust-src=$(rust_release)" >&2
  printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >"$scratch/Cargo.toml"
  touch "$scratch/src/lib.rs"
  # The second variable names the source, which cargo would otherwise look for inside the toolchain.
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library cargo build --quiet --release -Zbuild-std=std,panic_unwind \
    --manifest-path "$scratch/Cargo.toml" --target-dir "$scratch/target" --target $windows_target
  rm "$scratch/target/$windows_target/release/deps/"libempty-*
  cp "$scratch/target/$windows_target/release/deps/"*.{rlib,rmeta} "$built"
  for name in rsbegin rsend; do
    RUSTC_BOOTSTRAP=1 rustc --target $windows_target --emit obj --cap-lints allow -o "$built/$name.o" "$library/rtstartup/$name.rs"
  done
  mv "$scratch/sysroot" "$1"
  rm -rf "$scratch"
}

# Afterwards `wine` runs programs in a Windows of their own under target/.
prepare_wine() {
  install_packages wine wine64 gcc-mingw-w64-x86-64
  # Wine reads file names in the locale's encoding.
  export LC_ALL=C.UTF-8 WINEPREFIX=$windows_dir/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
  [[ ! -e $WINEPREFIX/ready ]] || return 0
  say "setting up Wine"
  mkdir -p "$windows_dir"
  wine wineboot --init >&2
  wineserver --wait
  local random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  # Rust takes its random numbers from a library that Wine 8 lacks.
  [[ -e $random ]] || x86_64-w64-mingw32-gcc -shared -o "$random" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T length) { return RtlGenRandom(bytes, (ULONG)length); }
C
  touch "$WINEPREFIX/ready"
}
