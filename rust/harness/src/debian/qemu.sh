# Debian testing's qemu in root/, and its Godot for ARM64 in arm64/. Prints the folder.
if [ ! -e "$prefix/complete" ]; then
    echo "Unpacking Debian's qemu and its Godot for ARM64 into $prefix." >&2
    unpack "$prefix/root" "${DEBIAN_SUITE:-forky}" amd64 qemu-user
    unpack "$prefix/arm64" "${DEBIAN_SUITE:-forky}" arm64 godot
    touch "$prefix/complete"
fi
echo "$prefix"
