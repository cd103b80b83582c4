//! Does all the work, for every front end.
//!
//! A recipe becomes a [`Graph`] of nodes. Whoever wants a node's result makes a request, and the one [`Engine`] runs
//! what the requests need, most urgent first. Longer jobs, such as a [`Scan`] or an export, are `async` errands that
//! make requests in their turn.

mod agenda;
mod arrival;
pub mod by_outline;
mod cache;
pub mod export;
mod graph;
mod live;
mod models;
mod node;
mod operation;
mod preview;
pub mod project;
pub mod projection;
mod request;
mod scan;
mod scheduler;
mod sequence;
mod shading;
mod shelf;
pub mod suggestions;
mod survey;
mod tracker;
mod value;

pub use graph::Graph;
pub use live::{Live, Output, Question, Stamp};
pub use models::with_models;
pub use node::NodeId;
pub use preview::Preview;
pub use request::{Handle, Priority};
pub use scan::{Failure, Scan, Scanned};
pub use scheduler::Engine;
pub use sequence::{Entry, Sequence};
pub use shading::Shading;
pub use shelf::Shelf;
pub use suggestions::Suggestion;
pub use value::Value;
