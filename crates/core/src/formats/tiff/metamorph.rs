//! MetaMorph's stacks. One directory serves for all planes, and private tags count and describe them.

use super::axes::{Axes, Plan};
use super::directories::File;
use crate::pixels::PixelSize;

/// Pairs of a setting's id and its value or offset.
const SETTINGS: u64 = 33_628;
/// Six words for each plane: its depth step as a fraction, and the day and the millisecond of its making and its change.
const PLANES: u64 = 33_629;
const PLANE_BYTES: u64 = 24;
const MOST_SETTINGS: u64 = 1024;

const IS_CALIBRATED: u64 = 3;
const SIDES: [u64; 2] = [4, 5];
const UNIT: u64 = 6;

fn pixel_size(file: &File, directory: u64) -> Option<PixelSize> {
    let (word, (count, start)) = (|at: u64| file.number_at(at, 4), file.values_of(directory, SETTINGS)?);
    let setting = |id| {
        let mut pairs = (0..count.min(MOST_SETTINGS)).map(|index| start.saturating_add(8 * index));
        word(pairs.find(|&at| word(at) == Some(id))? + 4)
    };
    let [across, down] = SIDES.map(|id| setting(id).and_then(|at| Some(word(at)? as f64 / word(at + 4)? as f64)));
    let unit = setting(UNIT).filter(|_| setting(IS_CALIBRATED) == Some(1))?;
    let unit = file.text_at(unit + 4, word(unit)?.min(64) as usize)?;
    PixelSize::new([across?, down?], &unit).map(PixelSize::tidied)
}

/// The stack's axis, if the file is MetaMorph's. The plan gets its pixel size and its times.
pub fn axes(file: &File, directory: u64, plan: &mut Plan) -> Option<Axes> {
    let (count, start) = file.values_of(directory, PLANES)?;
    let word = |plane: u64, index: u64| file.number_at(start.checked_add(PLANE_BYTES * plane + 4 * index)?, 4);
    let made = |plane| Some(86_400_000.0 * word(plane, 2)? as f64 + word(plane, 3)? as f64);
    let count = count.min(file.bytes() / PLANE_BYTES);
    if made(0) != made(count.checked_sub(1)?) {
        plan.times = (0..count)
            .map(|plane| Some((made(plane)? - made(0)?) / 1000.0))
            .collect();
    }
    plan.is_from_microscopy = true;
    plan.info.pixel_size = pixel_size(file, directory);
    let has_depths = (0..count).any(|plane| word(plane, 0).is_some_and(|step| step != 0));
    Some(Axes(vec![(if has_depths { 'Z' } else { 'T' }, count as usize)]))
}
