//! Template matching, in stages.
//!
//! | Stage | Does |
//! |---|---|
//! | `prepare` | Brings a template, its mask and the scene to one form |
//! | `correlate`, `pose` | The two [`Matcher`](matcher::Matcher)s: score every place, upright or at any pose |
//! | `select` | Fetches the best candidates, and has `matches` decide among them |
//! | `measure` | Scores the chosen places directly, and refines their positions |
//!
//! [`score`] does everything that does not depend on the threshold, and [`list`] the rest.

mod correlate;
mod heatmap;
mod matcher;
mod measure;
mod pose;
mod prepare;
#[cfg(test)]
mod rehearsal;
mod scores;
mod select;
mod settings;
mod span;

pub use matcher::Blank;
pub use prepare::Template;
#[cfg(test)]
pub use rehearsal::rehearse;
pub use scores::{Scores, score};
pub use select::list;
pub use settings::{Alpha, MatchPath, MatchSettings};
pub use span::Span;
