//! Template matching, in stages.
//!
//! | Stage | Does |
//! |---|---|
//! | `prepare` | Brings a template, its mask and the scene to one form |
//! | `correlate`, `pose` | The two [`Matcher`](matcher::Matcher)s: score every place, upright or at any pose |
//! | `shape` | Gives `pose` a second way to score: by the template's outline |
//! | `learn` | Trains models from examples, and scores every place with those instead |
//! | `objects` | Finds and outlines with the pretrained network, and has its own selection and corrections |
//! | `select` | Fetches the best candidates, and has `matches` decide among them |
//! | `measure` | Scores the chosen places directly, and refines their positions |
//! | `correct`, `means` | Apply the user's corrections to the list, and measure what is in each box |
//!
//! [`score`] does everything that does not depend on the threshold, and [`list`] the rest.

mod correct;
mod correlate;
#[cfg(feature = "testing")]
mod dry_run;
mod extent;
mod finder;
mod heatmap;
pub mod learn;
mod matcher;
mod means;
mod measure;
pub mod objects;
mod pose;
mod prepare;
mod prepared;
mod scores;
mod select;
mod settings;
mod shape;
mod span;

pub use correct::{Example, correct};
#[cfg(feature = "testing")]
pub use dry_run::dry_run;
pub use extent::{Extent, magnified_note};
pub use finder::{FindSettings, Finder, Poses};
pub use matcher::Blank;
pub use means::measure_means;
pub use prepare::Template;
pub use scores::{Scores, score};
pub use select::{Listing, list, measured, peaks};
pub use settings::{Alpha, MatchPath, MatchSettings, Polarity};
#[cfg(feature = "testing")]
pub use shape::outline_points;
pub use span::Span;
