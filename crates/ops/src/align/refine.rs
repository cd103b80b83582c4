//! Gauss-Newton steps over all the pixels that a picture and its reference share.
//!
//! The resampled picture is explained by the reference, a plane of light, and the reference's slopes. The slopes'
//! coefficients are the move that is left. What has changed between the two counts less with each step.

use glam::DVec2;
use matchlight_core::{Rect, Result};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::levels::{Level, RIM};
use super::search::CLEAR;
use crate::sizes::area;
use crate::warp::{Outside, Transform, warp};

/// The number of terms in `sums.wgsl`: 1, u, v, the reference, its slopes across, down, outwards and around, and the
/// picture.
const TERMS: usize = 9;
const REFERENCE: usize = 3;
const PICTURE: usize = 8;
/// The terms' products, and then three of the two pictures' slopes.
const SUMS: usize = 48;
const ROWS_PER_GROUP: u32 = 32;
const MOST_STEPS: usize = 20;
/// A poor fit that still takes long steps after this many has started too far away.
const PATIENCE: usize = 5;
/// A pixel that misses the model by this many deviations counts half.
const OUTLIER: f64 = 2.5;
/// The model allows for a gain that is off by this factor.
const LEEWAY: f64 = 1.05;
/// Less of an overlap proves nothing.
const LEAST_SHARE: f64 = 0.15;

#[derive(Clone, Copy)]
pub struct Refined {
    pub transform: Transform,
    pub score: f64,
    /// How many it rests on.
    pub pixels: f64,
    /// The number of blocks in which the slopes agree, if each counts by its share.
    pub blocks: f64,
}

#[derive(Clone, Copy, Default)]
struct Weighting {
    plane: [f32; 4],
    gains: [f32; 2],
    strictness: f32,
}

pub async fn refine(
    job: &mut Job,
    reference: &Level,
    picture: &Level,
    start: Transform,
    turns: bool,
    is_final: bool,
) -> Result<Refined> {
    let layout = reference.image.layout();
    let (centre, radius) = frame_of(reference);
    let mut trial = Refined {
        transform: start,
        score: 0.0,
        pixels: 0.0,
        blocks: 0.0,
    };
    let mut weighting = Weighting::default();
    for round in 0..MOST_STEPS {
        let moved = warp(
            job,
            &picture.image,
            trial.transform,
            layout.size(),
            Outside::Unknown(RIM as f32),
        )?;
        let (sums, blocks) = sums(job, reference, &Level::new(moved, picture.scaling), weighting).await?;
        let product = |i: usize, j: usize| sums[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let coefficients = solve(if turns { 8 } else { 6 }, product);
        let step = coefficients.map(|coefficient| coefficient / coefficients[REFERENCE]);
        let (shift, stretch) = (DVec2::new(step[4], step[5]), DVec2::new(step[6], step[7]));
        let length = shift.length() + stretch.length();
        let least = LEAST_SHARE * layout.pixels().min(picture.image.layout().pixels()) as f64;
        if !(coefficients[REFERENCE] > 0.0 && length < radius / 2.0 && sums[0] >= least) {
            return Ok(Refined { score: 0.0, ..trial });
        }
        // The picture showed the reference moved by that step, so the step is undone.
        let undone = DVec2::X + stretch / radius;
        let turn = trial
            .transform
            .turn
            .rotate(DVec2::new(undone.x, -undone.y) / undone.length_squared());
        let transform = Transform::taking(centre + shift, trial.transform.apply(centre), turn);
        trial = Refined {
            transform,
            score: sums[45] / (sums[46] * sums[47]).sqrt().max(f64::MIN_POSITIVE),
            pixels: sums[0],
            blocks,
        };
        let is_astray = round >= PATIENCE && length > 1.0 && trial.score < CLEAR;
        if is_astray || !(0.5..2.0).contains(&turn.length()) {
            return Ok(Refined {
                transform: start,
                score: 0.0,
                ..trial
            });
        }
        if length < if is_final { 0.002 } else { 0.03 } && (round > 0 || !is_final) {
            break;
        }
        let explained: f64 = (0..PICTURE)
            .map(|term| coefficients[term] * product(term, PICTURE))
            .sum();
        let deviation = ((product(PICTURE, PICTURE) - explained) / sums[0]).max(1e-4).sqrt();
        // While the step is long, every edge misses the model.
        let strictness = if length < 0.5 { 1.0 / (OUTLIER * deviation) } else { 0.0 };
        // Noise in the reference lowers the fitted gain. By that alone, a few stars on a dark sky would all be outliers.
        let gains = [
            coefficients[REFERENCE],
            (sums[47] / sums[46].max(f64::MIN_POSITIVE)).sqrt(),
        ];
        weighting = Weighting {
            plane: [coefficients[0], coefficients[1], coefficients[2], 0.0].map(|term| term as f32),
            gains: [gains[0].min(gains[1]) / LEEWAY, gains[0].max(gains[1]) * LEEWAY].map(|gain| gain as f32),
            strictness: strictness as f32,
        };
    }
    Ok(trial)
}

/// The point where u and v are 0, and the distance at which they are 1.
fn frame_of(reference: &Level) -> (DVec2, f64) {
    let size = DVec2::from(reference.image.layout().size().map(f64::from));
    ((size - 1.0) / 2.0, size.max_element() / 2.0)
}

/// The coefficients of the first `count` terms. A term that the others explain, as along a stripe, gets none.
fn solve(count: usize, product: impl Fn(usize, usize) -> f64) -> [f64; TERMS - 1] {
    let mut rows: Vec<[f64; TERMS]> = (0..count).map(|i| std::array::from_fn(|j| product(i, j))).collect();
    let slopes = product(4, 4) + product(5, 5);
    for pivot in 0..count {
        let scale = if pivot > REFERENCE {
            slopes
        } else {
            product(pivot, pivot)
        };
        let is_known = rows[pivot][pivot] > 1e-5 * scale;
        let unit = rows[pivot].map(|entry| if is_known { entry / rows[pivot][pivot] } else { 0.0 });
        for row in &mut rows {
            let factor = row[pivot];
            row.iter_mut()
                .zip(unit)
                .for_each(|(entry, unit_entry)| *entry -= factor * unit_entry);
        }
        rows[pivot] = unit;
    }
    std::array::from_fn(|term| rows.get(term).map_or(0.0, |row| row[PICTURE]))
}

/// The sums, and the number of blocks in which the slopes agree.
async fn sums(job: &mut Job, reference: &Level, picture: &Level, weighting: Weighting) -> Result<([f64; SUMS], f64)> {
    let (layout, (centre, radius)) = (reference.image.layout(), frame_of(reference));
    let [width, height] = layout.size().map(|side| side.saturating_sub(2 * RIM));
    let rows = GpuImage::rows_per_binding(job, layout).saturating_sub(2).max(1);
    let mut requests = Vec::new();
    for part in Rect::new(RIM, RIM, width, height).tiles([width.max(1), rows]) {
        let with_halo = part.y - 1..part.bottom() + 1;
        let bands = [
            reference.image.band(job, with_halo.clone())?,
            picture.image.band(job, with_halo)?,
        ];
        let groups = [width.div_ceil(64), part.height.div_ceil(ROWS_PER_GROUP)];
        let bytes = 4 * SUMS as u64 * area(groups);
        let buffer = job.buffer(bytes)?;
        job.dispatch(
            Dispatch::new("align", "align/sums.wgsl")
                .define("rows", ROWS_PER_GROUP)
                .define("shares", if job.capabilities().is_software() { 1_u32 } else { 4 })
                .param("corner", part.origin())
                .param("size", part.size())
                .param("centre", centre.as_vec2().to_array())
                .param("reference_scaling", reference.scaling)
                .param("picture_scaling", picture.scaling)
                .param("plane", weighting.plane)
                .param("gains", weighting.gains)
                .param("strictness", weighting.strictness)
                .param("per_pixel", radius.recip() as f32)
                .param("first_row", bands[0].rows.start)
                .param("pitch", reference.image.pitch())
                .param("groups_across", groups[0])
                .bind("reference", &bands[0].buffer)
                .bind("picture", &bands[1].buffer)
                .bind("sums", &buffer)
                .cover(part.size(), [64, ROWS_PER_GROUP])
                .work(200 * part.area()),
        );
        requests.push(job.request(&buffer, 0, bytes));
    }
    let (answers, mut totals, mut squared_agreements) = (job.run().await?, [0.0; SUMS], f64::MIN_POSITIVE);
    for group in requests
        .iter()
        .flat_map(|&request| answers[request].chunks_exact(4 * SUMS))
    {
        let parts: [f32; SUMS] = std::array::from_fn(|index| bytemuck::pod_read_unaligned(&group[4 * index..][..4]));
        totals = std::array::from_fn(|index| totals[index] + f64::from(parts[index]));
        squared_agreements += f64::from(parts[45]).powi(2);
    }
    Ok((totals, totals[45].powi(2) / squared_agreements))
}
