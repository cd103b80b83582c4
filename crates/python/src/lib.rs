//! The extension module `matchlight._native`. The package beside it has the public names, signatures and docstrings.

mod bench;
mod call;
mod images;
mod input;
mod mosaic;
mod objects;
mod options;
mod orbitals;
mod recipe;
mod table;

use pyo3::prelude::*;

/// The system's allocator gives a large buffer back at once, so the next call's would fault on every page.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::bench::seconds_in_rust;
    #[pymodule_export]
    use crate::call::{adapter, finish_calls};
    #[pymodule_export]
    use crate::images::{align, channel_axis, encode_png, filter, match_template, math, project, read, sample};
    #[pymodule_export]
    use crate::mosaic::Mosaic;
    #[pymodule_export]
    use crate::objects::{Objects, blobs, find};
    #[pymodule_export]
    use crate::orbitals::Orbitals;
    #[pymodule_export]
    use crate::recipe::Recipe;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line or the window, which take over the process's signals.
    #[pyfunction]
    #[expect(clippy::needless_pass_by_value, reason = "PyO3 makes a list into a vector")]
    fn main(py: Python<'_>, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| matchlight::internal::main(&program, arguments.into_iter()))
    }

    #[pyfunction]
    fn state_folder() -> Option<PathBuf> {
        matchlight::internal::state_folder()
    }
}
