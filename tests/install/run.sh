#!/bin/sh
# Installs Reel in each way that the docs give, and uses it from outside the checkout. It builds the library twice, so
# .ci/run runs it and `make test` does not.
cd "$(dirname "$0")/../.." || exit
. tests/support/suite.sh
root=$PWD
cp -r tests/install "$scratch/user"
cd "$scratch" || exit
CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL REEL_CACHE_DIR="$scratch/cache"

replays() {
    test "$("$@")" = "101 102"
}

# The working tree as it stands, as a repository of its own.
copy_the_source() {
    git init -q -b main source
    git -C "$root" ls-files -co --exclude-standard -z | tar -C "$root" --null --ignore-failed-read -T - -c | tar -C source -x
    git -C source add -A
    git -C source -c user.name=test -c user.email=test@example.invalid commit -qm "The tree under test"
}

fetch_content() {
    copy_the_source
    cmake -S user/fetched -B fetched -DREEL_URL="file://$scratch/source"
    cmake --build fetched
    replays fetched/shared
    cmake --install fetched --prefix parent
    test ! -e parent
}

# Leaves nothing but the packages and a prefix that has been moved.
install_and_package() {
    cmake -S source -B build -DREEL_BUILD_EXTRAS=OFF
    cmake --build build
    cmake --install build --prefix "$scratch/first"
    cpack --config build/CPackConfig.cmake -B packages
    rm -rf source build fetched
    mv first moved
}

find_package() {
    cmake -S user/found -B "found-$1" -DCMAKE_PREFIX_PATH="$2"
    grep "reel_DIR.*=$2/" "found-$1/CMakeCache.txt"
    cmake --build "found-$1"
    replays "found-$1/shared"
    replays "found-$1/static"
}

# shellcheck disable=SC2046 # pkg-config prints several words
pkg_config() {
    export PKG_CONFIG_LIBDIR="$scratch/moved/lib/pkgconfig"
    cc user/replay.c $(pkg-config --cflags --libs reel) -o shared
    replays env LD_LIBRARY_PATH="$(pkg-config --variable=libdir reel)" ./shared
    cc user/replay.c $(pkg-config --cflags --libs --static reel | sed 's/-lreel/-l:libreel.a/') -o static
    replays ./static
}

the_command() {
    moved/bin/reel --version | grep -F "$(pkg-config --modversion moved/lib/pkgconfig/reel.pc)"
}

# runs_through_reel PREFIX: the command finds its library, which a program then loads in the driver's place. One function
# is enough for a driver here.
runs_through_reel() {
    mkdir -p driver
    echo 'int cuDriverGetVersion(int *out) { *out = 12345; return 0; }' |
        cc -x c -shared -fPIC -Wl,-soname,libcuda.so.1 -o driver/libcuda.so.1 -
    echo 'int cuDriverGetVersion(int *); int main(void) { int v; return cuDriverGetVersion(&v) || v != 12345; }' |
        cc -x c - -o asks -Ldriver -l:libcuda.so.1
    export LD_LIBRARY_PATH="$scratch/driver" XDG_RUNTIME_DIR="$scratch"
    "$1/bin/reel" run --report ./asks 2>said
    grep -x 'reel: the program made no graphs' said
    # shellcheck disable=SC2016 # the inner shell expands it
    found=$("$1/bin/reel" run sh -c 'readlink "${LD_LIBRARY_PATH%%:*}/libcuda.so.1"')
    test "$found" = "$(realpath "$1/lib/reel/libreel-run.so")"
    # ldconfig would make that library every program's driver.
    PATH=$PATH:/sbin ldconfig -n "$1/lib"
    find "$1" -name 'libcuda*' -o -name 'libreel-driver*' | nothing
}

tarball() {
    mkdir unpacked
    tar -C unpacked --strip-components=1 -xf packages/reel-*.tar.gz
    find_package tarball "$scratch/unpacked"
    runs_through_reel unpacked
}

debian_package() {
    dpkg-deb --field packages/reel_*.deb Depends | grep '^libc6 ([^,]*$'
    dpkg-deb --extract packages/reel_*.deb system
    find_package deb "$scratch/system/usr"
    dpkg-deb --control packages/reel_*.deb control
    grep -r libcuda control | nothing
    runs_through_reel system/usr
}

the_abi_is_kept() {
    "$root/tools/describe-abi.sh" moved/lib/libreel.so >built.abi
    abidiff --no-added-syms "$root/cmake/reel.abi" built.abi
    abidiff --no-added-syms "$root/tests/install/reel-0.1.abi" built.abi
}

a_renumbered_status_breaks_the_abi() {
    sed "s/'REEL_STALE' value='3'/'REEL_STALE' value='99'/" built.abi >broken.abi
    ! abidiff --no-added-syms built.abi broken.abi >report && grep REEL_STALE report
}

check fetch_content fetch_content
check install_and_package install_and_package
check find_package find_package moved "$scratch/moved"
check pkg_config pkg_config
check the_command the_command
check run_from_a_moved_prefix runs_through_reel moved
check tarball tarball
check debian_package debian_package
check the_abi_is_kept the_abi_is_kept
check a_renumbered_status_breaks_the_abi a_renumbered_status_breaks_the_abi
