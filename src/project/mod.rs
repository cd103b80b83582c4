//! All that is saved, and every way in which it changes. Nothing here runs a kernel or knows a window.

mod edit;
mod frames;
mod history;
pub mod recipe;
pub mod roles;

pub use edit::{Edit, NewStep, Origin, Slot};
pub use frames::{FileStamp, Frame, expand, frames_of};
pub use history::{DocumentId, Project};
