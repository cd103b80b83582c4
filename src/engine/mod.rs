//! Does all the work, for every front end.
//!
//! A recipe becomes a [`Graph`] of nodes. Whoever wants a node's result makes a request, and the one [`Engine`] runs
//! what the requests need, most urgent first. Longer jobs, such as a [`Scan`] or an export, are `async` errands that
//! make requests in their turn.

mod agenda;
mod arrival;
pub mod by_outline;
mod cache;
#[cfg(feature = "gui")]
pub mod export;
mod graph;
#[cfg(feature = "gui")]
mod live;
mod models;
mod node;
mod operation;
#[cfg(feature = "gui")]
mod preview;
pub mod projection;
mod request;
mod scan;
mod scheduler;
#[cfg(feature = "gui")]
mod sequence;
#[cfg(feature = "gui")]
mod shading;
#[cfg(feature = "gui")]
mod shelf;
pub mod suggestions;
#[cfg(feature = "gui")]
mod survey;
mod tracker;
mod value;

pub use graph::Graph;
pub use models::with_models;
pub use request::{Handle, Priority};
pub use scan::{Failure, Scan, Scanned};
pub use scheduler::Engine;
pub use value::Value;
#[cfg(feature = "gui")]
pub use {
    live::{Live, Output, Question, Stamp},
    node::NodeId,
    preview::Preview,
    sequence::{Entry, Sequence},
    shading::Shading,
    shelf::Shelf,
};
