# Debian testing's Godot 4: the editor, the export templates and software OpenGL. Prints the editor's path.
programs=(godot godot-template-debug godot-template-release)

if ! "$prefix/bin/godot" --headless --version >/dev/null 2>&1; then
    echo "Unpacking Debian's Godot into $prefix." >&2
    unpack "$prefix/root" "${DEBIAN_SUITE:-forky}" amd64 "${programs[@]}" patchelf libgl1 libglx-mesa0 libgl1-mesa-dri

    # Point each program at the unpacked loader and libraries. A wrapper script would not do: the
    # editor starts games, and an exported game finds its data, through the executable's own path.
    "${patchelf[@]}" --set-rpath "$lib:$lib/pulseaudio" "$lib/libpulse.so.0"
    "${patchelf[@]}" --set-rpath "$lib" "$lib"/libLLVM.so.*
    mkdir -p "$prefix/bin"
    for program in "${programs[@]}"; do
        mv "$prefix/root/usr/bin/$program" "$prefix/bin/"
        "${patchelf[@]}" --set-interpreter "$loader" --force-rpath --set-rpath "$lib" "$prefix/bin/$program"
    done
    "$prefix/bin/godot" --headless --version >&2
fi
echo "$prefix/bin/godot"
