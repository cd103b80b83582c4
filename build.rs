//! Rebuilds the crate when a shader changes, fits the programs to Windows, and tells the tests whether their data is there.

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_test_data)");
    if env::var_os("CARGO_FEATURE_TESTING").is_some() {
        // A test build reads the shaders as it runs.
        find_test_data();
    } else {
        println!("cargo::rerun-if-changed=shaders");
    }
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|target| target == "msvc") {
        // The main thread would have an eighth of the stack that it has elsewhere.
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
        #[cfg(feature = "launcher")]
        if let Err(cause) = winresource::WindowsResource::new()
            .set_icon("assets/matchlight.ico")
            .compile()
        {
            println!("cargo::warning=the programs get no icon: {cause}");
        }
    }
}

/// In CI the tests that need it always run, and so fail without it.
fn find_test_data() {
    println!("cargo::rerun-if-env-changed=MATCHLIGHT_TEST_DATA");
    println!("cargo::rerun-if-env-changed=CI");
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let folder = env::var_os("MATCHLIGHT_TEST_DATA").map_or_else(beside, PathBuf::from);
    println!("cargo::rustc-env=TEST_DATA_FOLDER={}", folder.display());
    if folder.is_dir() || env::var_os("CI").is_some() {
        println!("cargo::rustc-cfg=has_test_data");
    }
}
