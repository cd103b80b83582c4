//! A list of named steps, and its file.

mod bindings;
mod connect;
mod drawn;
pub(super) mod embedded;
mod file;
mod held;
mod kinds;
mod lines;
mod migrate;
mod reading;
mod reference;
mod samples;
pub mod script;
mod step;
mod toml_text;

pub use connect::unused_letter;
pub use file::{RecipeFile, open_whole, save, text_for};
pub use held::Held;
pub use kinds::Kinds;
pub use reading::{Calibration, Reading};
pub use reference::{Pinned, REFERENCE_NAME};
pub use samples::{SampleImage, SampleRecipe};
pub use step::{Action, MatchStep, Recipe, Step};
