# Sets cargo up to build for Windows with MinGW's C runtime and import libraries, and to run the result under Wine.
target=x86_64-pc-windows-msvc
tools="${CARGO_TARGET_DIR:-$PWD/target}/wine"
mingw=x86_64-w64-mingw32

fetch_standard_library() {
    local version
    version="$(rustc --version | cut -d' ' -f2)"
    [[ -n "$(compgen -G "$tools/std/conda-meta/rust-std-$target-$version-*")" ]] && return
    need_micromamba "Rust's standard library for Windows"
    micromamba create --yes --quiet --prefix "$tools/std" --channel conda-forge "rust-std-$target=$version" >&2
}

make_libraries() {
    local library name
    mkdir -p "$tools/lib"
    for library in /usr/$mingw/lib/lib*.a; do
        name="${library##*/lib}"
        ln -sf "$library" "$tools/lib/${name%.a}.lib"
    done
    for name in msvcrt legacy_stdio_definitions; do
        ln -sf /usr/$mingw/lib/libucrt.a "$tools/lib/$name.lib"
    done
    printf '%s\n' EXPORTS _CxxThrowException __CxxFrameHandler3 __C_specific_handler mem{chr,cmp,cpy,move} \
        >"$tools/vcruntime140.def"
    $mingw-dlltool --dllname vcruntime140.dll --input-def "$tools/vcruntime140.def" --output-lib "$tools/lib/vcruntime140.lib"
    $mingw-gcc -c tests/portability/wine/runtime.c -o "$tools/runtime.o"
    $mingw-gcc -shared tests/portability/wine/bcryptprimitives.c -o "$tools/bcryptprimitives.dll"
}

# These are scripts, since other flags would have cargo build everything again.
make_linkers() {
    local lld
    lld="$(rustc --print target-libdir)/../bin/rust-lld"
    printf '#!/bin/sh\nexec "%s" -flavor link /lib "$@"\n' "$lld" >"$tools/lib.sh"
    cat >"$tools/link" <<END
#!/bin/sh
case "\$*" in */DLL*) start="/usr/$mingw/lib/dllcrt2.o /entry:DllMainCRTStartup" ;; *) start=/usr/$mingw/lib/crt2.o ;; esac
exec "$lld" -flavor link "\$@" -lldmingw "/libpath:$tools/lib" \$start "$tools/runtime.o" \\
    vcruntime140.lib mingw32.lib mingwex.lib "$($mingw-gcc -print-libgcc-file-name)" \\
    '/alternatename:??_7type_info@@6B@=type_info_methods' /alternatename:__image_base__=__ImageBase
END
    chmod +x "$tools/lib.sh" "$tools/link"
}

need wine wine64 gcc-mingw-w64-x86-64-win32
fetch_standard_library
make_libraries
make_linkers
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS="--sysroot=$tools/std"
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER="$tools/link"
# With random addresses, Wine now and then fails to start a process.
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER="setarch -R wine"
export CC_x86_64_pc_windows_msvc=$mingw-gcc AR_x86_64_pc_windows_msvc="$tools/lib.sh"
export CFLAGS_x86_64_pc_windows_msvc="-D_UCRT -D__MSVCRT_VERSION__=0xE00"
export WINEPREFIX="$tools/prefix" WINEPATH="Z:$tools" WINEDEBUG=-all
# Wine's DX12 has no compiler for compute shaders.
export WGPU_BACKEND=vulkan
