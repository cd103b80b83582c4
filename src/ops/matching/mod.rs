//! Template matching: [`score`] makes the map, and [`list`] turns it into matches.

mod auto_threshold;
mod blocks;
mod direct;
mod fft;
mod fft_plan;
mod inputs;
mod inspect;
mod listing;
mod mask;
mod packed;
mod peaks;
mod planes;
mod problem;
mod score_map;
mod settings;
mod subpixel;
mod template;
mod thinning;
mod transform;
mod window_sums;

pub use inputs::reconcile;
pub use listing::{Listing, Match, list};
pub use score_map::{ScoreMap, score};
pub use settings::{Alpha, MatchPath, MatchSettings, Method, Threshold};
