//! Opens devices with the program's shaders.

use matchlight_core::Result;
use matchlight_gpu::{Gpu, Host, Setup, Shaders};

#[cfg(not(feature = "testing"))]
pub fn shaders() -> &'static Shaders {
    use std::sync::LazyLock;

    static FILES: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/shaders");
    static SHADERS: LazyLock<Shaders> =
        LazyLock::new(|| Shaders::new(|path| Some(FILES.get_file(path)?.contents_utf8()?.to_owned())));
    &SHADERS
}

#[cfg(feature = "testing")]
pub fn shaders() -> &'static Shaders {
    Shaders::on_disk()
}

/// The device that the command line and the environment ask for.
pub fn usual_setup() -> Result<Setup> {
    Setup::usual(shaders())
}

pub fn open_host() -> Result<Host> {
    Host::open(&usual_setup()?)
}

/// Opens the usual device.
pub fn open_gpu() -> Result<Gpu> {
    Ok(open_host()?.gpu)
}
