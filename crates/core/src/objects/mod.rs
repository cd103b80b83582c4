//! Tables of objects, and every decision about them. Nothing here knows a GPU, a file or a thread.

pub mod auto_threshold;
mod column;
pub mod contour;
mod corrections;
mod doubt;
mod found;
mod frame;
pub mod gap;
mod limit;
mod measurements;
mod method;
pub mod outline;
pub mod suppress;
mod table;
mod tally;
mod threshold;
pub mod tracks;

pub use column::{Cell, Column, Row, Size};
pub use corrections::{Corrections, Mark, Polygon, Verdict};
pub use doubt::Doubt;
pub use found::{Match, Origin, Point};
pub use frame::FrameMatches;
pub use limit::Limit;
pub use measurements::Measurements;
pub use method::{Method, USUAL_THRESHOLD};
pub use outline::Outline;
pub use table::{MAX_MATCHES, Objects};
pub use tally::Tally;
pub use threshold::{Selection, Threshold};
pub use tracks::Tracking;
