# Debian 13's Wine, since Debian 12's cannot load a Rust DLL. Prints the folder of wine64 and wineserver64.
programs=$prefix/root/usr/lib/wine

if [ ! -e "$prefix/complete" ]; then
    echo "Unpacking Debian's Wine into $prefix." >&2
    unpack "$prefix/root" trixie amd64 wine wine64 patchelf
    for program in wine64 wineserver64; do
        "${patchelf[@]}" --set-interpreter "$loader" --force-rpath --set-rpath "$lib" "$programs/$program"
    done
    # Wine tries this script first, which looks for the server in the system's own folder.
    ln -sf wineserver64 "$programs/wineserver"
    mkdir -p "$prefix/root/usr/share/wine/wine"
    ln -sfn ../nls "$prefix/root/usr/share/wine/wine/nls"

    # The package's install script would copy zlib, and mark it as one of Wine's own.
    zlib=$lib/wine/x86_64-windows/zlib1.dll
    cp "$prefix/root/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$zlib"
    { printf 'Wine builtin DLL'; head -c 16 /dev/zero; } | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none
    touch "$prefix/complete"
fi
echo "$programs"
