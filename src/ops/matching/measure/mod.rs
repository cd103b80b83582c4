//! Scores listed matches directly, and refines their positions.

mod subpixel;

use std::collections::BTreeMap;

use super::correlate::{Piece, Pieces};
use super::prepare::Problem;
use crate::gpu::{Dispatch, GpuImage, Job};
use crate::ops::copy;
use crate::ops::sizes::{area, largest};
use crate::{Match, Method, Rect, Result};
use subpixel::ShiftSums;

const TILE: [u32; 2] = [32, 16];
const MARGIN: u32 = 2;
const MAX_BATCH_BYTES: u64 = 8 << 20;
/// Bounds the host memory for sums, however many matches there are.
const PEAKS_AT_ONCE: usize = 4096;

/// What `measure/sums.wgsl` yields for one tile and channel.
type TileSums = [[f32; 4]; 30];

/// One channel's sums about the means of its first tile. The names follow `measure/sums.wgsl`.
#[derive(Clone, Default)]
struct ChannelSums {
    pivots: Option<[f64; 2]>,
    mean_weight: f64,
    square_weight: f64,
    /// For the scene and the template: Σud, Σm²d and Σm²d².
    own: [[f64; 3]; 2],
    products: f64,
    differences: f64,
    shifts: ShiftSums,
}

impl ChannelSums {
    fn add(&mut self, tile: &TileSums) {
        let tile = tile.map(|vector| vector.map(f64::from));
        let [mean_weight, square_weight, scene_mean, template_mean] = tile[29];
        if square_weight == 0.0 {
            return;
        }
        let pivots = *self.pivots.get_or_insert([scene_mean, template_mean]);
        let gaps = [scene_mean - pivots[0], template_mean - pivots[1]];
        self.mean_weight += mean_weight;
        self.square_weight += square_weight;
        for ((own, sums), gap) in self.own.iter_mut().zip([tile[27], tile[28]]).zip(gaps) {
            own[0] += sums[0] + gap * mean_weight;
            own[1] += sums[1] + gap * square_weight;
            own[2] += sums[2] + gap * (2.0 * sums[1] + gap * square_weight);
        }
        self.products +=
            tile[27][3] + gaps[0] * tile[28][1] + gaps[1] * tile[27][1] + gaps[0] * gaps[1] * square_weight;
        self.differences += tile[28][3];
        self.shifts.add(&tile[..27], gaps);
    }

    /// The numerator and the two energies.
    fn share(&self, method: Method) -> [f64; 3] {
        let Some(pivots) = self.pivots else { return [0.0; 3] };
        // What is subtracted from each sample beyond its pivot: up to the mean, or back down to zero.
        let shifts =
            [0, 1].map(|side| if method.is_centred() { self.own[side][0] / self.mean_weight } else { -pivots[side] });
        let energy = |side: usize| {
            self.own[side][2] - shifts[side] * (2.0 * self.own[side][1] - shifts[side] * self.square_weight)
        };
        let products = self.products - shifts[0] * self.own[1][1] - shifts[1] * self.own[0][1]
            + shifts[0] * shifts[1] * self.square_weight;
        [if method.lowest_is_best() { self.differences } else { products }, energy(0), energy(1)]
    }
}

fn conclude(problem: &Problem, channels: &[ChannelSums], found: &Match) -> Match {
    let method = problem.method;
    let shares = channels.iter().map(|channel| channel.share(method));
    let [numerator, scene, template] = shares.fold([0.0; 3], |sum, share| [0, 1, 2].map(|k| sum[k] + share[k]));
    let numerator = if problem.either_polarity { numerator.abs() } else { numerator };
    let score = match method.is_normalised() {
        false => numerator,
        true if scene > 0.0 && template > 0.0 => (numerator / (scene * template).sqrt()).clamp(-1.0, 1.0),
        true => f64::from(method.lowest_is_best()),
    };
    let offset = subpixel::solve(&channels.iter().map(|channel| &channel.shifts));
    let measured = Match::upright([found.x as u32, found.y as u32], problem.template_size(), offset, score as f32);
    Match { template: found.template, example: found.example, ..measured }
}

/// `matches` are upright, and lie at whole pixels.
pub async fn measure(job: &mut Job, problem: &Problem, template: &Pieces, matches: &[Match]) -> Result<Vec<Match>> {
    let channels = problem.channels() as usize;
    let mut measured = Vec::with_capacity(matches.len());
    for matches in matches.chunks(PEAKS_AT_ONCE) {
        let in_map = |found: &Match| [found.x as u32 - problem.origin[0], found.y as u32 - problem.origin[1]];
        let peaks: Vec<_> = matches.iter().map(in_map).collect();
        let mut sums = vec![ChannelSums::default(); peaks.len() * channels];
        for piece in &template.all {
            let tiles = [0, 1].map(|axis| piece.rect.size()[axis].div_ceil(TILE[axis]));
            let bytes_each = area(tiles) * (channels * size_of::<TileSums>()) as u64;
            let batch_size = (MAX_BATCH_BYTES.min(job.capabilities().binding_bytes) / bytes_each).max(1) as usize;
            for (part, members) in neighbourhoods(job, &problem.scene, piece.rect, &peaks) {
                let scene = copy::crop(job, &problem.scene, part)?;
                for batch in members.chunks(batch_size) {
                    let corner = |&index: &usize| {
                        [peaks[index][0] + piece.rect.x - part.x, peaks[index][1] + piece.rect.y - part.y]
                    };
                    let corners: Vec<_> = batch.iter().map(corner).collect();
                    let results = sum_tiles(job, problem, piece, &scene, &corners, tiles).await?;
                    let targets = batch.iter().flat_map(|&index| index * channels..(index + 1) * channels);
                    for (target, tiles) in targets.zip(results.chunks_exact(area(tiles) as usize)) {
                        for tile in tiles {
                            sums[target].add(tile);
                        }
                    }
                }
            }
        }
        measured.extend(sums.chunks_exact(channels).zip(matches).map(|(sums, found)| conclude(problem, sums, found)));
    }
    Ok(measured)
}

/// Groups the peaks by parts of the scene that each fit a binding.
fn neighbourhoods(job: &Job, scene: &GpuImage, piece: Rect, peaks: &[[u32; 2]]) -> Vec<(Rect, Vec<usize>)> {
    let layout = scene.layout();
    if scene.chunks().len() == 1 {
        return vec![(layout.bounds(), (0..peaks.len()).collect())];
    }
    let reach = |cell: [u32; 2]| [cell[0] + piece.width + 2 * MARGIN, cell[1] + piece.height + 2 * MARGIN];
    let cell = largest(layout.size().map(|side| side.min(1024)), [1, 1], |cell| {
        GpuImage::rows_per_binding(job, layout.resized(reach(cell))) >= reach(cell)[1]
    });
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, peak) in peaks.iter().enumerate() {
        groups.entry([peak[0] / cell[0], peak[1] / cell[1]]).or_default().push(index);
    }
    let part = |[column, row]: [u32; 2]| {
        let [x, y] = [column * cell[0] + piece.x, row * cell[1] + piece.y].map(|start| start.saturating_sub(MARGIN));
        Rect::new(x, y, reach(cell)[0].min(layout.width - x), reach(cell)[1].min(layout.height - y))
    };
    groups.into_iter().map(|(cell, members)| (part(cell), members)).collect()
}

async fn sum_tiles(
    job: &mut Job,
    problem: &Problem,
    piece: &Piece,
    scene: &GpuImage,
    corners: &[[u32; 2]],
    tiles: [u32; 2],
) -> Result<Vec<TileSums>> {
    let count = corners.len() * area(tiles) as usize * problem.channels() as usize;
    let results = job.buffer((count * size_of::<TileSums>()) as u64)?;
    job.dispatch(
        piece
            .bind(problem.centring(Dispatch::new("refine", "matching/measure/sums.wgsl")))
            .define("sample", problem.sample())
            .param("channels", problem.channels())
            .param("tiles", tiles)
            .param("scene_size", scene.layout().size())
            .param("scene_pitch", scene.pitch())
            .bind("scene", &scene.chunks()[0].buffer)
            .bind("places", &job.gpu().upload(corners)?)
            .bind("results", &results)
            .cover([tiles[0] * tiles[1], corners.len() as u32], [1, 1])
            .layers(problem.channels())
            .work(count as u64 * 600_000),
    );
    job.read(&results, count).await
}
