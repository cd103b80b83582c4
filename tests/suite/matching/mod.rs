//! Template matching through the library.

pub mod accuracy;
mod inputs;
mod listing;
mod matrix;
mod overlap;
mod pairs;
mod poses;
mod prepared;
mod recall;
pub mod shapes;
mod templates;

use matchlight::{Alpha, MatchPath, MatchSettings, Method, Threshold};

pub const PATHS: [MatchPath; 4] = [MatchPath::Packed, MatchPath::Direct, MatchPath::Fft, MatchPath::Cpu];

/// Scores every channel, and lists the best place.
pub fn settings(method: Method, path: MatchPath) -> MatchSettings {
    let mut settings = MatchSettings::default();
    (settings.method, settings.path, settings.alpha, settings.threshold) =
        (method, path, Alpha::Channel, Threshold::Best);
    settings
}
