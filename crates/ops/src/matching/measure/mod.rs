//! Scores listed matches directly, and refines their positions.

mod cpu;
mod subpixel;

use std::collections::BTreeMap;

pub use cpu::measure_on_cpu;
use glam::Vec4;
use matchlight_core::{Match, Method, Rect, Result};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};
use subpixel::ShiftSums;

use super::correlate::{Piece, Pieces};
use super::prepare::Problem;
use super::select::Requested;
use crate::copy;
use crate::sizes::{area, largest};

const TILE: [u32; 2] = [32, 16];
/// From this many tiles up, a GPU merges them sooner than the host can read them.
const FEWEST_MERGED: u64 = 4;
const MARGIN: u32 = 2;
const MAX_BATCH_BYTES: u64 = 8 << 20;
/// Bounds the host memory for sums, however many matches there are.
const PEAKS_AT_ONCE: usize = 4096;

#[derive(Clone, Copy)]
pub enum Places<'a> {
    /// Their number, and then the places.
    Listed(&'a Buffer),
    /// A batch of peaks, in the order in which they were found.
    Peaks(&'a Requested),
}

/// What `measure/sums.wgsl` yields for one tile and channel.
type TileSums = [[f32; 4]; 30];

/// One channel's sums about the means of its first tile. The names follow `measure/sums.wgsl`.
#[derive(Clone, Default)]
struct ChannelSums {
    pivots: Option<[f64; 2]>,
    mean_weight: f64,
    square_weight: f64,
    /// The sums Σud, Σm²d and Σm²d², for the scene and for the template.
    side_sums: [[f64; 3]; 2],
    products: f64,
    differences: f64,
    shifts: ShiftSums,
}

impl ChannelSums {
    fn add(&mut self, tile: &TileSums) {
        let [
            of_scene,
            of_template,
            [mean_weight, square_weight, scene_mean, template_mean],
        ] = [27, 28, 29].map(|index| Vec4::from(tile[index]).as_dvec4().to_array());
        if square_weight == 0.0 {
            return;
        }
        let pivots = *self.pivots.get_or_insert([scene_mean, template_mean]);
        let gaps = [scene_mean - pivots[0], template_mean - pivots[1]];
        self.mean_weight += mean_weight;
        self.square_weight += square_weight;
        for ((side_sums, sums), gap) in self.side_sums.iter_mut().zip([of_scene, of_template]).zip(gaps) {
            side_sums[0] += sums[0] + gap * mean_weight;
            side_sums[1] += sums[1] + gap * square_weight;
            side_sums[2] += sums[2] + gap * (2.0 * sums[1] + gap * square_weight);
        }
        self.products +=
            of_scene[3] + gaps[0] * of_template[1] + gaps[1] * of_scene[1] + gaps[0] * gaps[1] * square_weight;
        self.differences += of_template[3];
        self.shifts.add(&tile[..27], gaps);
    }

    /// The numerator and the two energies.
    fn share(&self, method: Method) -> [f64; 3] {
        let Some(pivots) = self.pivots else { return [0.0; 3] };
        // What is subtracted from each sample beyond its pivot: up to the mean, or back down to zero.
        let shifts = [0, 1].map(|side| {
            if method.is_centred() {
                self.side_sums[side][0] / self.mean_weight
            } else {
                -pivots[side]
            }
        });
        let energy = |side: usize| {
            self.side_sums[side][2] - shifts[side] * (2.0 * self.side_sums[side][1] - shifts[side] * self.square_weight)
        };
        let products = self.products - shifts[0] * self.side_sums[1][1] - shifts[1] * self.side_sums[0][1]
            + shifts[0] * shifts[1] * self.square_weight;
        [
            if method.lowest_is_best() {
                self.differences
            } else {
                products
            },
            energy(0),
            energy(1),
        ]
    }
}

fn conclude(problem: &Problem, channels: &[ChannelSums], found: &Match) -> Match {
    let method = problem.method;
    let shares = channels.iter().map(|channel| channel.share(method));
    let [numerator, scene, template] = shares.fold([0.0; 3], |sum, share| [0, 1, 2].map(|k| sum[k] + share[k]));
    let numerator = if problem.either_polarity {
        numerator.abs()
    } else {
        numerator
    };
    let score = match method.is_normalised() {
        false => numerator,
        true if scene > 0.0 && template > 0.0 => (numerator / (scene * template).sqrt()).clamp(-1.0, 1.0),
        true => f64::from(method.lowest_is_best()),
    };
    let offset = subpixel::solve(channels.iter().map(|channel| &channel.shifts));
    let measured = Match::upright(
        [found.x as u32, found.y as u32],
        problem.template_size(),
        offset,
        score as f32,
    );
    Match {
        template: found.template,
        example: found.example,
        ..measured
    }
}

fn tiles(piece: &Piece) -> [u32; 2] {
    [0, 1].map(|axis| piece.rect.size()[axis].div_ceil(TILE[axis]))
}

/// The bytes of one place's sums over one piece.
fn bytes_each(problem: &Problem, piece: &Piece) -> u64 {
    area(tiles(piece)) * u64::from(problem.channels()) * size_of::<TileSums>() as u64
}

fn add_tiles(channels: &mut [ChannelSums], bytes: &[u8]) {
    for (tiles, sums) in bytes.chunks_exact(bytes.len() / channels.len()).zip(channels) {
        for tile in tiles.chunks_exact(size_of::<TileSums>()) {
            sums.add(&bytemuck::pod_read_unaligned(tile));
        }
    }
}

/// How many places [`request`] can take.
pub fn most_at_once(job: &Job, problem: &Problem, template: &Pieces) -> u32 {
    match (&template.all[..], problem.scene.chunks()) {
        ([piece], [_]) => (MAX_BATCH_BYTES.min(job.capabilities().binding_bytes) / bytes_each(problem, piece)) as u32,
        _ => 0,
    }
}

/// Records the sums at up to `most` places that only the GPU knows yet. Returns their index in what the job gives.
pub fn request(job: &mut Job, problem: &Problem, template: &Pieces, places: Places<'_>, most: u32) -> Result<usize> {
    sum_tiles(job, problem, &template.all[0], &problem.scene, places, most)
}

/// A match, from its place's share of the sums that [`request`] has brought.
pub fn from_sums(problem: &Problem, sums: &[u8], found: &Match) -> Match {
    let mut channels = vec![ChannelSums::default(); problem.channels() as usize];
    add_tiles(&mut channels, sums);
    conclude(problem, &channels, found)
}

/// `matches` are upright, and lie at whole pixels.
pub async fn measure(job: &mut Job, problem: &Problem, template: &Pieces, matches: &[Match]) -> Result<Vec<Match>> {
    let channels = problem.channels() as usize;
    let mut measured = Vec::with_capacity(matches.len());
    for matches in matches.chunks(PEAKS_AT_ONCE) {
        let peaks: Vec<_> = matches.iter().map(|found| problem.in_map(found)).collect();
        let mut sums = vec![ChannelSums::default(); peaks.len() * channels];
        for piece in &template.all {
            let bytes_each = bytes_each(problem, piece);
            let batch_size = (MAX_BATCH_BYTES.min(job.capabilities().binding_bytes) / bytes_each).max(1) as usize;
            for (part, members) in neighbourhoods(job, &problem.scene, piece.rect, &peaks) {
                let scene = copy::crop(job, &problem.scene, part)?;
                for batch in members.chunks(batch_size) {
                    let corner = |&index: &usize| {
                        [
                            peaks[index][0] + piece.rect.x - part.x,
                            peaks[index][1] + piece.rect.y - part.y,
                        ]
                    };
                    let places: Vec<_> = [[batch.len() as u32, 0]]
                        .into_iter()
                        .chain(batch.iter().map(corner))
                        .collect();
                    let places = job.gpu().upload(&places)?;
                    let request = sum_tiles(job, problem, piece, &scene, Places::Listed(&places), batch.len() as u32)?;
                    let read = job.run().await?.swap_remove(request);
                    for (&index, bytes) in batch.iter().zip(read.chunks_exact(read.len() / batch.len())) {
                        add_tiles(&mut sums[index * channels..][..channels], bytes);
                    }
                }
            }
        }
        measured.extend(
            sums.chunks_exact(channels)
                .zip(matches)
                .map(|(sums, found)| conclude(problem, sums, found)),
        );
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
        groups
            .entry([peak[0] / cell[0], peak[1] / cell[1]])
            .or_default()
            .push(index);
    }
    let part = |[column, row]: [u32; 2]| {
        let [x, y] = [column * cell[0] + piece.x, row * cell[1] + piece.y].map(|start| start.saturating_sub(MARGIN));
        Rect::new(
            x,
            y,
            reach(cell)[0].min(layout.width - x),
            reach(cell)[1].min(layout.height - y),
        )
    };
    groups
        .into_iter()
        .map(|(cell, members)| (part(cell), members))
        .collect()
}

/// Returns the index of the sums in what the job gives.
fn sum_tiles(
    job: &mut Job,
    problem: &Problem,
    piece: &Piece,
    scene: &GpuImage,
    places: Places<'_>,
    most: u32,
) -> Result<usize> {
    let (tiles, bytes) = (tiles(piece), u64::from(most) * bytes_each(problem, piece));
    let results = job.buffer(bytes)?;
    let dispatch = problem.centring(Dispatch::new("refine", "matching/measure/sums.wgsl"));
    let dispatch = match places {
        Places::Listed(places) => dispatch.define("at_peaks", false).bind("places", places),
        Places::Peaks(peaks) => peaks.bind(dispatch.define("at_peaks", true)),
    };
    job.dispatch(
        piece
            .bind(dispatch)
            .define("sample", problem.sample())
            .param("channels", problem.channels())
            .param("tiles", tiles)
            .param("scene_size", scene.layout().size())
            .param("scene_pitch", scene.pitch())
            .bind("scene", &scene.chunks()[0].buffer)
            .bind("results", &results)
            .cover([tiles[0] * tiles[1], most], [1, 1])
            .layers(problem.channels())
            .work(bytes / size_of::<TileSums>() as u64 * 600_000),
    );
    if area(tiles) < FEWEST_MERGED || job.capabilities().is_software() {
        return Ok(job.request(&results, 0, bytes));
    }
    let merged = job.buffer(bytes / area(tiles))?;
    job.dispatch(
        Dispatch::new("refine", "matching/measure/merge.wgsl")
            .param("tiles", tiles[0] * tiles[1])
            .param("channels", problem.channels())
            .bind("results", &results)
            .bind("merged", &merged)
            .cover([most, 1], [1, 1])
            .layers(problem.channels())
            .work(10 * bytes),
    );
    Ok(job.request(&merged, 0, bytes / area(tiles)))
}
