#!/usr/bin/env bash
# Runs a bundle in a root that has only the C library and the software drivers with what they link:
# no shell, loader, validation layer, display or network.
# usage: bare_root.sh NEW-ROOT ARCHIVE [ARGUMENT...]     The results go to NEW-ROOT/results.txt.
set -euo pipefail

new_root=$1
libraries=/usr/lib/$(cc -dumpmachine)
mkdir -p "$new_root"/{dev,proc,sys,tmp,usr/lib,usr/lib64,"some where"}
ln -s usr/lib usr/lib64 "$new_root"
tar -C "$new_root/some where" -xf "$2"
shift 2

drivers=("$libraries"/{libvulkan_lvp.so,libEGL_mesa.so.0,dri/{swrast,zink}_dri.so,libpocl.so.2*,pocl/*.so})
data=(/usr/share/vulkan/icd.d/lvp_icd*.json /usr/share/glvnd/egl_vendor.d/50_mesa.json
    /etc/OpenCL/vendors/pocl.icd /usr/share/pocl)
# PoCL links each kernel with the system's linker, and some cases run `true` or `grep`.
drivers+=(/usr/bin/{ld,true,grep})
data+=("$libraries"/lib{c,m}.so "$libraries"/lib{c_nonshared.a,m.so.6,mvec.so.1}
    /usr/lib/gcc/"${libraries##*/}"/*/{libgcc.a,libgcc_s.so,crtbegin.o} /usr/lib/llvm-*/lib/clang/*/include/opencl-c*.h)
mapfile -t linked < <(ldd "${drivers[@]}" | grep -oE '\s/\S+' | tr -d ' \t' | sort -u |
    grep -vE '/lib(OpenCL|vulkan|EGL|GLdispatch)\.so')
for file in "${drivers[@]}" "${data[@]}" "${linked[@]}"; do
    mkdir -p "$new_root${file%/*}"
    cp -rL "$file" "$new_root${file%/*}"
done

# shellcheck disable=SC2016
exec unshare --map-root-user --mount --net bash -ec '
    for folder in /dev /proc /sys; do mount --rbind "$folder" "$0$folder"; done
    exec env -i PATH=/usr/bin "$(command -v unshare)" --root "$0" "/some where/gpuzone-hardware/run" -o /results.txt "$@"
' "$new_root" "$@"
