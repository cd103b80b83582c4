//! Lists of matches, and every decision about them. Nothing here knows a GPU, a file or a thread.

pub mod auto_cut;
mod found;
mod frame;
mod method;
mod set;
pub mod suppress;
mod threshold;
mod tracks;

pub use found::Match;
pub use frame::FrameMatches;
pub use method::Method;
pub use set::{MAX_MATCHES, MatchSet};
pub use threshold::{Selection, Threshold, USUAL_CUT};
pub use tracks::{Look, Track, Tracking};
