//! How far a count of outlined objects may be off. `docs/accuracy.md` says how often the range holds.

use matchlight_core::objects::{Doubt, Objects};

use super::taken::Taken;

/// So many may be wrong for each that the matches' chances fall short by, and for each that the border cuts.
const WRONG: f32 = 0.5;
const WRONG_ON_BORDER: f32 = 0.7;
/// So many may be missed for each that the near misses' chances add up to, since some were never proposed.
const MISSED: f32 = 1.5;
/// Small and merged objects are missed where sizes vary. This is their share for each deviation of the log areas.
const MISSED_BY_SPREAD: f32 = 0.4;
/// That holds in full once this share of the objects touch, are cut or are nearly found.
const UNCLEAR: f32 = 0.15;

/// `counted` has the pixels of all matches.
pub fn doubt(objects: &Objects, kind: usize, counted: &Taken) -> Doubt {
    let [matches, misses] =
        [&objects.matches, &objects.near_misses].map(|rows| rows.iter().filter(move |found| found.template == kind));
    let (count, measurements) = (matches.clone().count().max(1) as f32, &objects.measurements);
    let (cut, whole): (Vec<_>, Vec<_>) = matches.clone().partition(|found| measurements.is_on_border(found));
    let outlines = matches.clone().filter_map(|found| measurements.outline(found));
    let touching = outlines.filter(|outline| counted.touches(outline)).count();
    let near = misses.map(|miss| miss.score).sum::<f32>();
    let unclear = (((touching + cut.len()) as f32 + near) / count / UNCLEAR).min(1.0);
    let outlines = whole.into_iter().filter_map(|found| measurements.outline(found));
    let log_areas: Vec<_> = outlines.map(|outline| (outline.area() as f32).ln()).collect();
    let shortfall = matches.map(|found| 1.0 - found.score).sum::<f32>();
    Doubt {
        wrong: (WRONG * shortfall + WRONG_ON_BORDER * cut.len() as f32) / count,
        missed: MISSED_BY_SPREAD * unclear * deviation(&log_areas),
        missed_anyway: (MISSED * near).round() as usize,
        covers_close_peaks: true,
    }
}

fn deviation(values: &[f32]) -> f32 {
    let count = values.len().max(1) as f32;
    let mean = values.iter().sum::<f32>() / count;
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt()
}
