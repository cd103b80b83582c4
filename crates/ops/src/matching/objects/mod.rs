//! Finds and outlines things like the examples, with the pretrained network.
//!
//! | Module | Does |
//! |---|---|
//! | `canvas`, `features`, `tokens` | Bring a picture to the network's scale and contrast, and encode it in tiles |
//! | `masks`, `look` | Decode a point or a box into a mask, and describe what the mask holds |
//! | `heat`, `propose` | Say where things like the examples may be, and gather a mask at each such place |
//! | `model`, `score` | Hold what the examples and the corrections show, and score each mask by it |
//! | `edges`, `taken` | Move an outline onto a clear edge, and keep outlines from sharing pixels |
//! | `list`, `doubt`, `correct` | Make the table of objects, give its count a range, and apply the user's marks |
//!
//! Only the features are slow, and they depend on no example but through its rough size.

mod canvas;
mod correct;
mod doubt;
mod edges;
mod features;
mod heat;
mod list;
mod look;
mod masks;
mod model;
mod propose;
mod score;
mod taken;
mod tokens;
mod vector;

pub use correct::{correct, outline_matches};
pub use features::{Features, Resolution, Subject};
pub use list::{Search, heatmap, list};
pub use model::{Examples, Model, Sample, describe_marks};
pub use propose::{Proposals, propose};
