//! The shaders are embedded, so editing one must rebuild the crate.

fn main() {
    println!("cargo:rerun-if-changed=shaders");
}
