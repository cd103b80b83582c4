//! All that is saved, and every way in which it changes. Nothing here runs a kernel or knows a window.

mod collection;
mod corrections;
mod edit;
pub mod files;
mod frames;
mod history;
mod movies;
pub mod recipe;
pub mod roles;

pub use collection::{Collection, Source};
pub use corrections::{Change, CorrectedPicture, Done};
pub use edit::{Edit, NewStep, Origin, Slot};
pub use files::expand;
pub use frames::{Frame, first_as_named, frames_of, in_folder};
pub use history::{DocumentId, Project};
pub use movies::{MoviePlaces, PlaceInMovie};
