//! One run of weights over an image.

use matchlight_core::{Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::weights::Weights;
use crate::{Border, neighbourhood};

/// Results a thread.
const TILE: u32 = 8;
const GROUP: [u32; 2] = [32, 4];

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Rows,
    /// The weights are one row, and are turned.
    Columns,
}

pub struct Pass<'a> {
    pub axis: Axis,
    pub weights: &'a Weights,
    pub border: Border,
    pub may_hold_nan: bool,
}

impl Pass<'_> {
    pub fn record(&self, job: &mut Job, image: &GpuImage) -> Result<GpuImage> {
        let along_rows = self.axis == Axis::Rows;
        let (taps, rows) = (self.weights.width, self.weights.rows().len() as u32);
        // Along a row, inputs are loaded in aligned fours.
        let lead = if along_rows {
            (taps / 2).next_multiple_of(4)
        } else {
            taps / 2
        };
        let unweighted = lead - taps / 2;
        let steps = (unweighted + taps + TILE - 1).div_ceil(4);
        let table = job.gpu().upload(&self.padded(TILE + unweighted, 4 * (steps + 2)))?;
        let reach = if along_rows { [lead, rows / 2] } else { [0, lead] };

        neighbourhood::filter(job, image, SampleType::F32, reach, self.border, |job, block| {
            let [width, height] = block.size;
            let threads = match self.axis {
                Axis::Rows => [width.div_ceil(TILE), height],
                Axis::Columns => [(width * image.layout().channels).div_ceil(4), height.div_ceil(TILE)],
            };
            let dispatch = Dispatch::new(if along_rows { "rows" } else { "columns" }, "linear/correlate.wgsl")
                .define("along_rows", along_rows)
                .define("has_rows", rows > 1)
                .define("is_relative", self.weights.is_derivative)
                .define("may_hold_nan", self.may_hold_nan)
                .param("lead", reach)
                .param("steps", steps)
                .param("weight_rows", rows)
                .param("outside", self.border.value() as f32)
                .param("total", self.weights.total() as f32)
                .bind("weights", &table)
                .cover(threads, GROUP)
                .work(block.samples() * u64::from(10 + 6 * steps * rows));
            job.dispatch(block.bind_result(block.bind_source(dispatch)));
            Ok(())
        })
    }

    /// Each row after `zeros` zeros, and filled up to `length` with more.
    fn padded(&self, zeros: u32, length: u32) -> Vec<f32> {
        let mut table = vec![0.0; self.weights.rows().len() * length as usize];
        for (padded, row) in table.chunks_mut(length as usize).zip(self.weights.rows()) {
            for (cell, &weight) in padded[zeros as usize..].iter_mut().zip(row) {
                *cell = weight as f32;
            }
        }
        table
    }
}
