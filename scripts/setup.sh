# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts: the packages that each job needs, and how to install and build.
# A new dependency is one more word in one of these lists.

# The libraries are apart, since a cross build needs them for its own architecture.
library_packages=(
    libyajl-dev libprotobuf-c-dev libutf8proc-dev libdw-dev libzstd-dev zlib1g-dev
    libvulkan-dev libegl-dev libgl-dev libgles-dev libopengl-dev libx11-dev libxcb1-dev
    ocl-icd-opencl-dev spirv-headers libmicrohttpd-dev libncurses-dev
)
product_packages=(
    "${library_packages[@]}" build-essential cmake ninja-build pkg-config python3 python3-glad
    opencl-headers glslang-tools protobuf-c-compiler uthash-dev scdoc file
)
demo_packages=("${product_packages[@]}" mesa-vulkan-drivers)
test_packages=(
    "${demo_packages[@]}" libcmocka-dev protobuf-compiler xvfb xauth ffmpeg jq clang libclang-rt-dev
    vulkan-validationlayers vulkan-tools weston libwayland-dev wayland-protocols
    libglvnd-core-dev libgl1-mesa-dri libegl-mesa0 libosmesa6 glmark2-x11 glmark2-es2-x11 piglit
    pocl-opencl-icd clpeak
    strace git man-db bash-completion btrfs-progs tmux curl
)
lint_packages=(clang-format clang-tidy clang-tools mypy shellcheck node-typescript eslint)

is_debian() {
    grep -qsx ID=debian /etc/os-release
}

# Ubuntu has no package of Firefox or Chromium, or of its SwiftShader: their tests skip.
if is_debian; then
    # Where there are no user namespaces, as in a chroot, only root can start it without the last.
    test_packages+=(chromium chromium-common chromium-sandbox firefox-esr)
    command -v npm >/dev/null || test_packages+=(npm)
fi

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Ubuntu keeps AArch64's packages in an archive of their own, and has few for 32-bit x86.
can_cross_build() {
    is_debian && [[ $(uname -m) == x86_64 ]]
}

# Debian builds Mesa's stand-ins for kernel drivers in its backports.
has_hardware_drivers() {
    is_debian && [[ $(uname -m) == x86_64 ]]
}

say() {
    printf '==> %s\n' "$*" >&2
}

# install_packages NAME...: installs those that are missing, and says which.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "There is no apt-get here. Going on as if you had the equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || {
            say "That needs root, and there is no sudo. Have them installed, and run this again."
            return 1
        }
        as_root=(sudo)
    fi
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300)
    # One unreachable repository fails the update, but need not stop the installation.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# private_apt FOLDER: sets `apt` to a command that keeps its lists and downloads in `state`, below
# the folder, and takes no package to be installed.
private_apt() {
    state=$1/.apt
    mkdir -p "$state"/{lists,archives}/partial
    : >"$state/status"
    # The machine's hooks would act on its own cache.
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$state/config"
    apt=(apt-get -qq -c "$state/config" -o "Dir::State=$state" -o "Dir::Cache=$state"
        -o "Dir::State::status=$state/status" -o "APT::Sandbox::User=$(id -un)"
        -o Acquire::Languages=none -o Acquire::Retries=3 -o Debug::NoLocking=1)
}

# finish_unpacking FOLDER PACKAGE...: extracts what private_apt has downloaded for those packages.
finish_unpacking() {
    local link
    find "$1/.apt/archives" -name '*.deb' -print0 |
        xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} "$1"
    find "$1" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
        ln -sfnr "$1$(readlink "$link")" "$link"
    done
    rm -r "$1/.apt"
    echo "${*:2}" >"$1/.packages"
}

# is_unpacked FOLDER PACKAGE...
is_unpacked() {
    [[ $(cat "$1/.packages" 2>/dev/null) == "${*:2}" ]]
}

# from_conda_forge PACKAGE=VERSION: prints its prefix, or nothing if it is not to be had.
from_conda_forge() {
    local prefix=$root/build-conda/${1/=/-}
    command -v micromamba >/dev/null || return 0
    [[ -d $prefix/include ]] ||
        timeout 120 micromamba create -qy -p "$prefix" -c conda-forge "$1" >&2 || return 0
    echo "$prefix"
}

# find_tracy: sets Tracy_DIR, unless it is set or Tracy is not to be had.
find_tracy() {
    [[ ! -v Tracy_DIR ]] || return 0
    local prefix
    prefix=$(from_conda_forge tracy-profiler-client=0.13.1)
    [[ ! $prefix ]] || Tracy_DIR=$prefix/lib/cmake/Tracy
}

# configure FOLDER [OPTION...]: a folder that exists keeps its generator and its other options.
configure() {
    local folder=$1 generator=()
    shift
    [[ -e $folder/CMakeCache.txt ]] || generator=(-G Ninja)
    cmake -S "$root" -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
}

# build FOLDER [TARGET...]
build() {
    local folder=$1
    shift
    say "Building in $folder"
    cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}"
}

# run_tests FOLDER [CTEST-OPTION...]: ends by naming what was skipped, also in FOLDER/skipped.txt.
# The array `ctest_wrapper` may hold a command to run CTest under.
ctest_wrapper=()
run_tests() {
    local folder results status=0
    folder=$(realpath "$1")
    results=$folder/results.xml
    shift
    rm -f "$results" "$folder/skipped.txt"
    "${ctest_wrapper[@]}" ctest --test-dir "$folder" --parallel "$(nproc)" --output-on-failure \
        --no-tests=error --output-junit "$results" \
        --test-output-size-passed 100000000 --test-output-size-failed 100000000 "$@" || status=$?
    [[ ! -e $results ]] ||
        python3 -B "$root/scripts/skipped.py" "$folder" "$results" | tee "$folder/skipped.txt"
    return "$status"
}

# any_of NAME...: a pattern for ctest -R.
any_of() {
    local IFS='|'
    echo "^($*)\$"
}

# run_benchmarks FOLDER [NAME...]: those that are built there, or whose names start so.
run_benchmarks() (
    # Their traces go to the working folder, since /tmp may not be a disk.
    cd "$1/bench" || exit
    shift
    # Tracy's client announces itself by broadcast, so it gets a network of its own.
    isolated=(unshare --net)
    ((EUID == 0)) || isolated+=(--map-root-user)
    "${isolated[@]}" true || isolated=()
    display=()
    [[ -n ${DISPLAY-} ]] || ! command -v xvfb-run >/dev/null || display=(xvfb-run -a -s "-screen 0 1280x1024x24 -noreset")
    status=0
    for name in "${@:-}"; do
        for program in ./bench_"$name"*; do
            # That network's loopback is down. The viewer's benchmark needs one, and no Tracy.
            wrapper=("${isolated[@]}")
            [[ $program != ./bench_view ]] || wrapper=()
            "${display[@]}" "${wrapper[@]}" "$program" || status=1
        done
    done
    exit "$status"
)
