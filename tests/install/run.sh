#!/bin/sh
# Installs Reel in each way that the docs give, and uses it from outside the checkout. It builds the library twice, so
# .ci/run runs it and `make test` does not.
cd "$(dirname "$0")/../.." || exit
. tests/support/suite.sh
. tests/install/common.sh
cp -r tests/install "$scratch/user"
cd "$scratch" || exit
CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL REEL_CACHE_DIR="$scratch/cache"

replays() {
    test "$("$@")" = "101 102"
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

# runs_from PREFIX
runs_from() {
    runs_through_reel "$1/bin/reel" "$1/lib/reel/libreel-run.so"
    # ldconfig would make that library every program's driver.
    PATH=$PATH:/sbin ldconfig -n "$1/lib"
    find "$1" -name 'libcuda*' -o -name 'libreel-driver*' | nothing
}

tarball() {
    mkdir unpacked
    tar -C unpacked --strip-components=1 -xf packages/reel-*.tar.gz
    find_package tarball "$scratch/unpacked"
    runs_from unpacked
}

debian_package() {
    dpkg-deb --field packages/reel_*.deb Depends | grep '^libc6 ([^,]*$'
    dpkg-deb --field packages/reel_*.deb Recommends | grep 'libzstd1, liblz4-1' # for the PTX in programs' fatbins
    dpkg-deb --extract packages/reel_*.deb system
    find_package deb "$scratch/system/usr"
    dpkg-deb --control packages/reel_*.deb control
    grep -r libcuda control | nothing
    runs_from system/usr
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
check run_from_a_moved_prefix runs_from moved
check tarball tarball
check debian_package debian_package
check the_abi_is_kept the_abi_is_kept
check a_renumbered_status_breaks_the_abi a_renumbered_status_breaks_the_abi
