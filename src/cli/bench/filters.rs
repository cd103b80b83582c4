//! `median-SIZE[-rgb][-TYPE][-SHAPE][-PATH]-K`, and the same for `min`.

use matchlight_core::pixels::Layout;
use matchlight_gpu::Gpu;
use matchlight_ops::{filter, reference};

use super::{Case, Family, image_case, layout_of, noise, resident, word};
use crate::{FilterOp, FilterSettings, Result};

pub const FAMILY: Family = Family { names, prepare };

fn names() -> Vec<String> {
    let kinds = ["median", "min"]
        .into_iter()
        .flat_map(|op| ["", "-u16", "-f32", "-rgb", "-disk"].map(|kind| format!("{op}-4k{kind}")));
    kinds
        .flat_map(|kind| [3, 5, 9, 15, 31].map(|side| format!("{kind}-{side}")))
        .collect()
}

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
    let (op, rest) = name.split_once('-')?;
    let words: Vec<_> = rest.split('-').collect();
    let settings = FilterSettings {
        op: op
            .parse()
            .ok()
            .filter(|op| [FilterOp::Median, FilterOp::Min].contains(op))?,
        size: word(&words)?,
        shape: word(&words).unwrap_or_default(),
        path: word(&words).unwrap_or_default(),
        ..FilterSettings::default()
    };
    Some(case(gpu, name, layout_of(&words)?, settings))
}

fn case(gpu: &Gpu, name: &str, layout: Layout, settings: FilterSettings) -> Result<Case> {
    let pixels = noise(layout, 1)?;
    let image = resident(gpu, &pixels)?;
    let FilterSettings { op, size, shape, .. } = settings;
    let offsets: Vec<_> = reference::offsets([size / 2; 2])
        .filter(|&[dx, dy]| shape.covers(size, dx, dy))
        .collect();
    let rank = if op == FilterOp::Min { 0 } else { offsets.len() / 2 };
    let expected = move |x, y, channel| reference::ranked(reference::around(&pixels, &offsets, [x, y, channel]), rank);
    Ok(image_case(
        name,
        move |job| job.gpu().clone().block_on(filter::record(job, &image, None, &settings)),
        expected,
        0.0,
    ))
}
