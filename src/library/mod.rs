//! The library's entry points. Like the other front ends, each builds a small recipe.

mod align;
mod frames;
mod gpu;
mod images;
mod matching;
mod model;
mod orbitals;
mod recipe;
mod resident;

pub use frames::Frames;
pub use gpu::Gpu;
pub use matching::{Found, Search};
pub use model::fetch_model;
pub use orbitals::Orbitals;
pub use recipe::Recipe;
pub use resident::{Resident, Template};

/// Logs the notes, for the calls whose results have no place for notes.
fn log_notes(notes: &[String]) {
    for note in notes {
        log::warn!("{note}");
    }
}
