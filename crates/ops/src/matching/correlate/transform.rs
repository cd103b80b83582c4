//! How one length of FFT is laid out over a workgroup: see `fft/transform.wgsl`.

use std::f64::consts::TAU;

use matchlight_core::Result;
use matchlight_gpu::{Capabilities, Dispatch, Gpu};

const POINT_BYTES: u32 = 8;
const MAX_THREADS: u32 = 256;

#[derive(Clone, Copy, PartialEq)]
pub struct Transform {
    length: u32,
    per_thread: u32,
    /// Rows or columns that a workgroup transforms at once.
    pub lines: u32,
    /// Neighbouring threads take neighbouring lines, as columns need.
    interleaved: bool,
}

impl Transform {
    /// Plans a transform, or gives `None` if the adapter's workgroup memory is too small. There are `across` lines in a
    /// tile.
    pub fn new(length: u32, across: u32, interleaved: bool, capabilities: &Capabilities) -> Option<Self> {
        // Fewer stages mean fewer exchanges, and those are what a software driver pays for.
        let usual = if capabilities.is_software() { 16_u32 } else { 8 };
        let per_thread = usual
            .max(length / MAX_THREADS * if interleaved { 2 } else { 1 })
            .min(length / 2);
        let threads = length / per_thread;
        let fitting = capabilities.workgroup_bytes / ((length + threads) * POINT_BYTES);
        let wanted = match interleaved {
            // Long columns would otherwise be read in slivers too narrow for the memory.
            true if length >= 1024 => capabilities.workgroup_threads.min(2 * MAX_THREADS),
            true => MAX_THREADS,
            false => MAX_THREADS / 2,
        } / threads;
        let lines = 1 << fitting.min(wanted.max(1)).min(across).min(32).checked_ilog2()?;
        Some(Self {
            length,
            per_thread,
            lines,
            interleaved,
        })
    }

    /// Each stage's radix, with the product of those before it.
    fn stages(self) -> impl Iterator<Item = (u32, u32)> {
        let done = std::iter::successors(Some(1), move |done| Some(done * self.per_thread));
        done.take_while(move |&done| done < self.length)
            .map(move |done| (self.per_thread.min(self.length / done), done))
    }

    fn twiddles(self) -> Vec<[f32; 2]> {
        let turn = |share: f64| [(TAU * share).cos() as f32, -(TAU * share).sin() as f32];
        let stage = move |(radix, done): (u32, u32)| {
            (0..radix * done).map(move |index| turn(f64::from(index / done * (index % done)) / f64::from(radix * done)))
        };
        self.stages().flat_map(stage).collect()
    }

    pub fn dispatch(self, gpu: &Gpu, label: &'static str, shader: &'static str) -> Result<Dispatch> {
        let twiddles = gpu.table("twiddles", u64::from(self.length << 8 | self.per_thread), || {
            self.twiddles()
        })?;
        let starts = self.stages().scan(0, |next, (radix, done)| {
            Some(std::mem::replace(next, *next + radix * done))
        });
        Ok(Dispatch::new(label, shader)
            .define("length", self.length)
            .define("per_thread", self.per_thread)
            .define("lines", self.lines)
            .define("interleaved", self.interleaved)
            .define("radices", self.stages().map(|(radix, _)| radix).collect::<Vec<_>>())
            .define("twiddle_starts", starts.collect::<Vec<_>>())
            .bind("twiddles", &twiddles))
    }

    /// Simple operations for one point, with its trip through memory.
    pub fn work_per_point(self) -> u64 {
        let scattered = if self.interleaved { 120 / self.lines.min(16) } else { 0 };
        u64::from(60 + 4 * self.length.ilog2() + 20 * self.stages().count() as u32 + scattered)
    }
}
