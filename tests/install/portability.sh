# shellcheck shell=bash disable=SC2154
# The parts of `./run portability`. `run` reads this file, and gives it its helpers and variables.

portability_parts=(clang ucontext aarch64 newest denied user memlock home)
only_c_suites=(--no-suite={cli,docs,examples,install})

# Runs its arguments as an ordinary user: nobody if we are root, or else us.
as_user=(env)
[ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups
    env HOME=/ PATH="/usr/bin:/bin:/usr/sbin:$unpacked/usr/sbin")

skip_part() {
    echo "skipped: $1"
    skipped_parts+=("$part")
}

portability_clang() {
    need clang
    CC=clang build "$root/build-clang" -Dwerror=true -Dtests=enabled -Dbench=true
    run_suites "$root/build-clang" "${only_c_suites[@]}"
}

portability_ucontext() {
    build "$root/build-ucontext" -Dwerror=true -Dtests=enabled -Dhttp=disabled -Dredis=disabled \
        -Dcontext=ucontext
    run_suites "$root/build-ucontext"
}

# unpack_arm64 FOLDER PACKAGE...: with package lists of its own, so that the system's stay as they are.
unpack_arm64() {
    local state=$1.apt package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$state"
        -o Dir::State::Lists="$state/lists" -o Dir::State::Status=/dev/null)
    mkdir -p "$state/lists/partial"
    "${apt[@]}" update && (cd "$state" && "${apt[@]}" download "${@:2}") || return
    for package in "$state"/*.deb; do dpkg-deb -x "$package" "$1" || return; done
    rm -r "$state"
}

portability_aarch64() {
    local sysroot=$unpacked/arm64
    local libraries=$sysroot/usr/lib/aarch64-linux-gnu
    has_apt || { skip_part "the libraries for aarch64 come from apt"; return; }
    need gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    [ -d "$sysroot" ] || unpack_arm64 "$sysroot" lib{uring2,c-ares2,cmocka0} lib{uring,c-ares,cmocka}-dev ||
        { skip_part "could not get the libraries for aarch64"; return; }
    cat >"$sysroot/cross.ini" <<END
[binaries]
c = 'aarch64-linux-gnu-gcc'
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu', '-E', 'LD_LIBRARY_PATH=$libraries']
[properties]
sys_root = '$sysroot'
pkg_config_libdir = '$libraries/pkgconfig'
[built-in options]
c_args = ['-isystem', '$sysroot/usr/include']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
    local context folder
    for context in auto ucontext; do
        folder=$root/build-aarch64-$context
        [ -f "$folder/build.ninja" ] || build "$folder" --cross-file "$sysroot/cross.ini" \
            -Dwerror=true -Dtests=enabled -Dhttp=disabled -Dredis=disabled -Dcontext=$context -- build.ninja
        build "$folder"
        run_suites "$folder" --suite={task,sync}
    done
}

portability_newest() {
    local prefix=$unpacked/conda-forge folder=$root/build-newest library
    command -v micromamba >/dev/null || { skip_part "it needs micromamba"; return; }
    [ -d "$prefix/lib" ] || micromamba create -qy -p "$prefix" --override-channels -c conda-forge \
        liburing c-ares openssl libnghttp2 cmocka ||
        { skip_part "could not get conda-forge's libraries"; return; }
    build "$folder" -Dwerror=true -Dtests=enabled -Dbench=true -Dpkg_config_path="$prefix/lib/pkgconfig"
    for library in liburing libcares libssl libnghttp2 cmocka; do
        echo "$library $(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --modversion $library)"
        [[ $(ldd "$folder/tests/client_test") == *"/conda-forge/lib/lib${library#lib}.so"* ]] ||
            { say "The tests would run with another $library."; return 1; }
    done
    run_suites "$folder" "${only_c_suites[@]}"
}

# choosing_under WRAPPER: runs the C suites once, and leaves the choice of a back end to them.
choosing_under() {
    local names
    mapfile -t names < <(tests_on epoll "$release")
    run_suites "$release" "${names[@]}" --wrapper "env -u GYRE_BACKEND $1"
}

portability_denied() {
    build "$release" -Dtests=enabled
    local error number
    for error in EPERM ENOSYS; do
        echo "== io_uring fails with $error"
        number=$("$python" -c "import errno; print(errno.$error)")
        choosing_under "$python '$root/tests/cli/deny_uring.py' $number"
    done
}

user_can_read_us() {
    "${as_user[@]}" test -x "$release/gyre" || { skip_part "other users cannot read $root"; false; }
}

portability_user() {
    build "$release" -Dtests=enabled
    user_can_read_us || return 0
    run_suites "$release" "${only_c_suites[@]}" --wrapper "${as_user[*]}"
}

portability_memlock() {
    build "$release" -Dtests=enabled
    user_can_read_us || return 0
    choosing_under "prlimit --memlock=65536 ${as_user[*]}"
}

# Installing, and each of the command's subcommands.
portability_home() {
    need_test_tools
    build "$release" -Dtests=enabled
    user_can_read_us || return 0
    "${as_user[@]}" "$root/tests/run-pytest" -n0 "$root/tests/install"
    "${as_user[@]}" GYRE="$release/gyre" "$root/tests/run-pytest" \
        "$root"/tests/cli/test_{backends,crawl_state,load,serve_process,shared_work,site}.py
}

portability() {
    need libcmocka-dev libuv1-dev
    skipped_parts=()
    [ $# -gt 0 ] || set -- "${portability_parts[@]}"
    run_parts portability "$@"
    echo "$(($# - ${#skipped_parts[@]})) of $# parts passed${skipped_parts[*]:+; skipped: ${skipped_parts[*]}}"
}
