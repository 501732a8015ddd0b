//! Gives the linker what each platform needs of the library, however it is built.

fn main() {
    let arguments: &[&str] = match std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default().as_str() {
        // The install name would otherwise be the build's path. The padding leaves room for a signature.
        "macos" => &["-Wl,-install_name,@rpath/libaudio_propagation.dylib", "-Wl,-headerpad_max_install_names"],
        // Google Play requires pages of 16 KB.
        "android" => &["-Wl,-z,max-page-size=16384"],
        _ => &[],
    };
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-cdylib={argument}"));
    println!("cargo::rerun-if-changed=build.rs");
}
