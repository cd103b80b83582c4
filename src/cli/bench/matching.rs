//! `match-SIZE[-rgb]-tW[xH][-TYPE][-mask][-xTEMPLATES][-PATH]`: the correlation coefficient of noise with a piece of itself.

use std::time::Instant;

use super::{Case, Family, Run, layout_of, noise, resident, word, wrong_answer};
use crate::ops::matching::{self, Listing, Template};
use crate::pixels::Layout;
use crate::{Gpu, Image, MatchSettings, Rect, Result, SampleType};

pub const FAMILY: Family = Family { names, prepare };
const PLACE: (u32, u32) = (200, 100);

fn names() -> Vec<String> {
    let sizes = ["1080p", "4k", "4k-rgb"].into_iter();
    let plain = sizes.flat_map(|size| [16, 32, 64, 256].map(|side| format!("match-{size}-t{side}")));
    let variants =
        [64, 256].into_iter().flat_map(|side| ["mask", "u16", "f32"].map(|kind| format!("match-4k-t{side}-{kind}")));
    plain.chain(variants).chain(["match-4k-t64-x16".into()]).collect()
}

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
    let words: Vec<_> = name.strip_prefix("match-")?.split('-').collect();
    let sides = words.iter().find_map(|word| word.strip_prefix('t'))?;
    let (width, height) = sides.split_once('x').unwrap_or((sides, sides));
    let cut = Rect::new(PLACE.0, PLACE.1, width.parse().ok()?, height.parse().ok()?);
    let settings = MatchSettings {
        path: word(&words).unwrap_or_default(),
        threshold: crate::Threshold::Score(0.99),
        ..MatchSettings::default()
    };
    Some(case(gpu, name.to_owned(), layout_of(&words)?, cut, words.contains(&"mask"), settings))
}

fn disk(cut: Rect) -> Result<Image> {
    Image::from_fn(Layout::new(cut.width.into(), cut.height.into(), 1, SampleType::U8)?, |x, y, _| {
        let offset = |at: u32, side: u32| f64::from(2 * at + 1) / f64::from(side) - 1.0;
        f64::from(offset(x, cut.width).hypot(offset(y, cut.height)) <= 1.0)
    })
}

fn case(gpu: &Gpu, name: String, layout: Layout, cut: Rect, is_masked: bool, settings: MatchSettings) -> Result<Case> {
    let pixels = noise(layout, 1)?;
    let scene = resident(gpu, &pixels)?;
    let count = name.split('-').find_map(|word| word.strip_prefix('x')?.parse().ok()).unwrap_or(1);
    let template = |index: u32| resident(gpu, &pixels.crop(Rect { x: cut.x + index * cut.width, ..cut })?);
    let templates: Vec<_> = (0..count).map(template).collect::<Result<_>>()?;
    let mask = is_masked.then(|| resident(gpu, &disk(cut)?)).transpose()?;
    let gpu = gpu.clone();
    Ok(Box::new(move |job| {
        gpu.block_on(async {
            let started = Instant::now();
            let prepared: Vec<_> = templates.iter().map(|image| Template::new(image.clone(), mask.clone())).collect();
            let map = matching::score(job, &scene, &prepared.iter().collect::<Vec<_>>(), &settings).await?;
            let mut timing = job.take_timing();
            let matches = matching::list(job, &map, &Listing::plain(&settings, &map), None).await?.matches;
            let wall = started.elapsed();
            // The passes after the map show in a profile, but not in its time.
            timing.passes.extend(job.take_timing().passes);
            match matches.iter().find(|found| found.template == 0 && matches.len() == templates.len()) {
                Some(best) if (best.x as u32, best.y as u32) == PLACE && best.score > 0.9999 => {
                    Ok(Run { path: map.path_name(), timing, wall })
                }
                other => Err(wrong_answer(&name, format!("{other:?}"))),
            }
        })
    }))
}
