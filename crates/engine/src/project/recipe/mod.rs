//! A list of named steps, and its file.

pub(crate) mod bindings;
mod connect;
mod drawn;
pub(crate) mod embedded;
mod file;
mod kinds;
mod lines;
mod migrate;
mod reading;
mod reference;
mod samples;
pub mod script;
mod search;
mod step;
mod toml_text;

pub use connect::unused_letter;
pub use file::{RecipeFile, open_whole, save, text_for};
pub use kinds::Kinds;
pub use reading::{Calibration, Reading};
pub use reference::{Pinned, REFERENCE_NAME};
pub use samples::{SampleImage, SampleRecipe};
pub use search::{OfKind, Search, TypedPoint};
pub use step::{Recipe, Step};
