//! Does all the work, for every front end.
//!
//! A recipe's [steps] become a [`Graph`] of nodes, each of which is an [`Operation`] on others. Whoever wants a node's
//! result makes a request, and the one [`Engine`] runs what the requests need, most urgent first. Longer jobs, such as
//! a [`Scan`] or an export, are `async` tasks that make requests in their turn.

mod advice;
mod batch;
mod builder;
mod by_outline;
mod cache;
mod decoding;
pub mod export;
mod file_versions;
mod following;
mod graph;
mod levels;
mod linking;
mod live;
mod node;
mod node_cache;
mod operation;
pub mod project;
mod queue;
mod request;
mod review;
mod scan;
mod scheduler;
mod sequence;
mod shading;
pub mod steps;
pub mod suggestions;
mod thumbnail;
mod value;

pub use advice::{Advice, advise};
pub use builder::{Builder, Plan};
pub use by_outline::ByOutline;
pub use file_versions::FileVersions;
pub use graph::{Graph, StepNodes};
pub use levels::Levels;
pub use live::{Live, Output, Query, Status};
pub use node::{Node, NodeId};
pub use node_cache::NodeCache;
pub use operation::{Input, Inputs, Operation, Role, Run, Same};
pub use request::{Handle, Priority, Request};
pub use review::{Click, Doubt, Review};
pub use scan::{Failure, Scan, Scanned};
pub use scheduler::Engine;
pub use sequence::{Entry, Sequence};
pub use shading::{ColourRange, Shading};
pub use steps::matching::preview::Visible;
pub use steps::matching::with_models;
pub use suggestions::Suggestion;
pub use thumbnail::Thumbnail;
pub use value::{Facts, Value};
