//! The mean and deviation of each channel in boxes, which may be turned.

use matchlight_core::{Match, Rect, Result};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

/// One workgroup sums up to this many samples a side.
const PIECE_SIDE: u32 = 32;
const PIECES_AT_ONCE: usize = 8192;

/// A piece's sums, as `windows.wgsl` declares them.
type Sums = [[f32; 4]; 4];

#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    Every,
    /// An even lattice of about a thousand pixels, however large the box is.
    Sparse,
}

/// The moments of the finite samples.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    count: f64,
    mean: f64,
    /// The sum of squares about the mean.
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

/// A piece of a window, as `windows.wgsl` declares it.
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
    let step = [window.width, window.height].map(|side| {
        if sampling == Sampling::Sparse {
            side.div_ceil(PIECE_SIDE)
        } else {
            1
        }
    });
    rect.into_iter()
        .flat_map(move |rect| rect.tiles(step.map(|step| step * PIECE_SIDE)))
        .map(move |part| {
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
            Piece {
                corner,
                size: part.size(),
                step,
                start: start.map(|at| at as f32),
                across,
                down,
            }
        })
}

/// The moments by window and channel. What lies outside the image is left out.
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
            let pass = summing(image, &chunk.buffer, false).bind("pieces", &job.gpu().upload(&batch)?);
            let index = request(job, pass, image, batch.len() as u32)?;
            for (owner, sums) in owners
                .into_iter()
                .zip(job.run().await?[index].chunks_exact(size_of::<Sums>()))
            {
                add(&mut moments[owner], sums);
            }
        }
    }
    Ok(moments)
}

/// Records the sparse sums of up to `most` upright windows at places that only the GPU knows yet. Returns their index
/// in what the job gives. The image is one chunk.
pub fn request_moments(job: &mut Job, image: &GpuImage, size: [u32; 2], places: &Buffer, most: u32) -> Result<usize> {
    let pass = summing(image, &image.chunks()[0].buffer, true)
        .param("size", size)
        .param("step", size.map(|side| side.div_ceil(PIECE_SIDE)))
        .bind("places", places);
    request(job, pass, image, most)
}

/// The moments of the window at the place of this `index`, from the sums that [`request_moments`] has brought.
pub fn moments_from_sums(sums: &[u8], index: usize) -> Option<[Moments; 4]> {
    let mut moments = [Moments::default(); 4];
    add(&mut moments, sums.chunks_exact(size_of::<Sums>()).nth(index)?);
    Some(moments)
}

fn add(moments: &mut [Moments; 4], sums: &[u8]) {
    let sums: Sums = bytemuck::pod_read_unaligned(sums);
    for (channel, of_channel) in moments.iter_mut().enumerate() {
        of_channel.add(sums.map(|sum| sum[channel].into()));
    }
}

fn summing(image: &GpuImage, chunk: &Buffer, at_places: bool) -> Dispatch {
    Dispatch::new("windows", "stats/windows.wgsl")
        .define("sample", image.layout().sample)
        .define("channels", image.layout().channels)
        .define("at_places", at_places)
        .param("pitch", image.pitch())
        .bind("source", chunk)
}

fn request(job: &mut Job, pass: Dispatch, image: &GpuImage, count: u32) -> Result<usize> {
    let bytes = u64::from(count) * size_of::<Sums>() as u64;
    let (results, work) = (
        job.buffer(bytes)?,
        30 * PIECE_SIDE * PIECE_SIDE * image.layout().channels,
    );
    job.dispatch(
        pass.bind("results", &results)
            .cover([count, 1], [1, 1])
            .work(u64::from(count) * u64::from(work)),
    );
    Ok(job.request(&results, 0, bytes))
}

#[cfg(test)]
mod tests {
    use matchlight_core::SampleType;
    use matchlight_core::pixels::Layout;
    use matchlight_gpu::{Host, Setup, Shaders};

    use super::*;
    use crate::reference::noise;

    #[test]
    fn windows_at_places_have_the_moments_of_their_lattice() {
        let (gpu, pixels) = (
            Host::open(&Setup::usual(Shaders::on_disk()).unwrap()).unwrap().gpu,
            noise(Layout::of([131, 77], 3, SampleType::U16), 1).unwrap(),
        );
        let (job, size, corners) = (&mut Job::new(&gpu), [70, 33], [[0, 0], [61, 44], [7, 9]]);
        let image = gpu.block_on(GpuImage::upload(job, &pixels)).unwrap();
        let places = gpu.upload(&[&[[3, 0]], &corners[..]].concat()).unwrap();
        let index = request_moments(job, &image, size, &places, 5).unwrap();
        let sums = gpu.block_on(job.run()).unwrap().swap_remove(index);
        let windows = corners.map(|corner| Match::upright(corner, size, [0.0; 2], 1.0));
        let listed = gpu.block_on(moments(job, &image, &windows, Sampling::Sparse)).unwrap();
        for ((place, [left, top]), channel) in (0..)
            .zip(corners)
            .flat_map(|of_channel| [0, 2].map(|channel| (of_channel, channel)))
        {
            let lattice = (0..33)
                .step_by(2)
                .flat_map(|y| (0..70).step_by(3).map(move |x| (left + x, top + y)));
            let values: Vec<_> = lattice.map(|(x, y)| pixels.value(x, y, channel as u32)).collect();
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64;
            for of_channel in [
                moments_from_sums(&sums, place).unwrap()[channel],
                listed[place][channel],
            ] {
                assert!(
                    (of_channel.mean / mean - 1.0).abs() < 1e-6
                        && (of_channel.variance() / variance - 1.0).abs() < 1e-5
                );
            }
        }
    }
}
