//! Template matching: [`score`] makes the map, and [`list`] turns it into matches.

mod auto_threshold;
mod blocks;
mod contest;
mod corners;
mod direct;
mod fft;
mod fft_plan;
mod found;
mod heatmap;
mod inputs;
mod inspect;
mod listing;
mod mask;
mod packed;
mod peaks;
mod planes;
mod poses;
mod problem;
mod scene_work;
mod score_map;
mod search;
mod settings;
mod span;
mod subpixel;
mod template;
mod thinning;
mod transform;
mod window_sums;

pub use found::Match;
pub use listing::Listing;
use score_map::ScoreMap;
pub use search::{Scores, list, score};
pub use settings::{Alpha, MatchPath, MatchSettings, Method, Threshold};
pub use span::Span;
