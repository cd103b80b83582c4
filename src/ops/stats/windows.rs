//! The mean and deviation of each channel in boxes, which may be turned.

use crate::gpu::{Dispatch, GpuImage, Job};
use crate::{Match, Rect, Result};

/// One thread sums up to so many samples a side.
const PIECE_SIDE: u32 = 32;
const PIECES_AT_ONCE: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    Every,
    /// An even lattice of about a thousand pixels, however large the box is.
    Sparse,
}

/// Of the finite samples.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    count: f64,
    mean: f64,
    /// About the mean.
    squares: f64,
}

impl Moments {
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0.0).then_some(self.mean)
    }

    pub fn variance(&self) -> f64 {
        (self.squares / self.count.max(1.0)).max(0.0)
    }

    fn add(&mut self, [count, pivot, sum, squares]: [f64; 4]) {
        if count == 0.0 {
            return;
        }
        let (gap, all) = (pivot + sum / count - self.mean, self.count + count);
        self.squares += squares - sum * sum / count + gap * gap * self.count * count / all;
        self.mean += gap * count / all;
        self.count = all;
    }
}

/// As `windows.wgsl` declares it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Piece {
    corner: [u32; 2],
    size: [u32; 2],
    step: [u32; 2],
    start: [f32; 2],
    across: [f32; 2],
    down: [f32; 2],
}

fn pieces(window: &Match, within: Rect, sampling: Sampling) -> impl Iterator<Item = Piece> {
    // A turned box may reach a pixel beyond its rounded upright one.
    let slack = i32::from(!window.is_upright());
    let [left, top] = [window.x, window.y].map(|start| (start - slack).max(0) as u32);
    let [right, bottom] =
        [window.x + window.width as i32, window.y + window.height as i32].map(|end| (end + slack).max(0) as u32);
    let rect = Rect::new(left, top, right - left, bottom - top).intersection(within);
    let step = [window.width, window.height]
        .map(|side| if sampling == Sampling::Sparse { side.div_ceil(PIECE_SIDE) } else { 1 });
    rect.into_iter().flat_map(move |rect| rect.tiles(step.map(|step| step * PIECE_SIDE))).map(move |part| {
        let place = |across: u32, down: u32| {
            if window.is_upright() {
                [0.0; 2]
            } else {
                window.in_own_axes([(part.x + across).into(), (part.y + down).into()])
            }
        };
        let start = place(0, 0);
        let [across, down] =
            [place(1, 0), place(0, 1)].map(|next| [0, 1].map(|axis| (next[axis] - start[axis]) as f32));
        let corner = [part.x, part.y - within.y];
        Piece { corner, size: part.size(), step, start: start.map(|at| at as f32), across, down }
    })
}

/// By window and channel. What lies outside the image is left out.
pub async fn moments(
    job: &mut Job,
    image: &GpuImage,
    windows: &[Match],
    sampling: Sampling,
) -> Result<Vec<[Moments; 4]>> {
    let layout = image.layout();
    let mut moments = vec![[Moments::default(); 4]; windows.len()];
    for chunk in image.chunks() {
        let within = Rect::new(0, chunk.rows.start, layout.width, chunk.rows.len() as u32);
        let mut waiting = windows
            .iter()
            .enumerate()
            .flat_map(|(index, window)| pieces(window, within, sampling).map(move |piece| (index, piece)))
            .peekable();
        while waiting.peek().is_some() {
            let (owners, batch): (Vec<_>, Vec<_>) = waiting.by_ref().take(PIECES_AT_ONCE).unzip();
            let results = job.buffer((batch.len() * size_of::<[[f32; 4]; 4]>()) as u64)?;
            job.dispatch(
                Dispatch::new("windows", "stats/windows.wgsl")
                    .define("sample", layout.sample)
                    .define("channels", layout.channels)
                    .param("count", batch.len() as u32)
                    .param("pitch", image.pitch())
                    .bind("source", &chunk.buffer)
                    .bind("pieces", &job.gpu().upload(&batch)?)
                    .bind("results", &results)
                    .cover([batch.len() as u32, 1], [32, 1])
                    .work(batch.len() as u64 * u64::from(30 * PIECE_SIDE * PIECE_SIDE * layout.channels)),
            );
            for (owner, sums) in owners.into_iter().zip(job.read::<[[f32; 4]; 4]>(&results, batch.len()).await?) {
                for (channel, own) in moments[owner].iter_mut().enumerate() {
                    own.add(sums.map(|sum| sum[channel].into()));
                }
            }
        }
    }
    Ok(moments)
}
