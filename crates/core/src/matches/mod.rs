//! Lists of matches, and every decision about them. Nothing here knows a GPU, a file or a thread.

pub mod auto_cut;
mod corrections;
mod found;
mod frame;
pub mod gap;
mod method;
pub mod outline;
mod set;
pub mod suppress;
mod tally;
mod threshold;
pub mod tracks;

pub use corrections::{Corrections, Mark, Outline, Verdict};
pub use found::{Match, Origin, Point};
pub use frame::FrameMatches;
pub use method::{Method, USUAL_CUT};
pub use set::{MAX_MATCHES, MatchSet};
pub use tally::Tally;
pub use threshold::{Selection, Threshold};
pub use tracks::Tracking;
