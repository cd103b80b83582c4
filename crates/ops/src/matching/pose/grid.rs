//! The poses that are scored at every place, on the pyramid level that suits each scale.

use std::collections::HashMap;
use std::f32::consts::FRAC_PI_4;

use glam::Vec2;
use matchlight_core::pixels::Layout;
use matchlight_core::{Result, SampleType};
use matchlight_gpu::{GpuImage, Job};

use super::placement::{Bounds, Pose};
use super::pyramid::Plane;
use super::{Profile, Pruning};
use crate::sizes::area;

/// A score's low bits say which of its layer's poses gave it.
pub const TAG_BITS: u32 = 12;

#[derive(Clone, Copy)]
pub struct Entry {
    pub angle: f32,
    pub scale: f32,
    pub layer: u32,
    pub tag: u32,
}

/// The poses of one level. A layer keeps the best of about 45 degrees and part of an octave, so a place offers several.
pub struct Grid {
    pub level: usize,
    /// The farthest tap from the centre, in cells.
    pub reach: u32,
    /// How far the template's centre lies from its cell's. At full resolution, that puts an exact copy on the grid.
    pub phase: Vec2,
    /// Scale by scale.
    pub entries: Vec<Entry>,
    /// Each scale then has a multiple of four angles, in even steps.
    pub is_full_circle: bool,
    /// The angle and scale that each layer's tags stand for.
    tagged: Vec<Vec<[f32; 2]>>,
}

/// A grid's scores.
pub struct Stack {
    /// The layers, one below the other.
    pub layers: GpuImage,
    /// The best of all layers.
    pub best: Plane,
}

impl Stack {
    pub fn zeroed(job: &mut Job, grid: &Grid, size: [u32; 2]) -> Result<Self> {
        let layers = GpuImage::zeroed(job, Layout::of([size[0], size[1] * grid.layers()], 1, SampleType::F32))?;
        Ok(Self {
            layers,
            best: Plane {
                buffer: job.zeroed_buffer(4 * area(size))?,
                size,
                pad: 0,
            },
        })
    }

    /// The index of a layer's first score.
    pub fn start_of(&self, layer: u32) -> u32 {
        layer * self.best.size[1] * self.layers.pitch()
    }
}

/// The grid's angles, in steps of at most `step`. They meet upright, and on a full circle the quarter turns, which are
/// the likeliest.
fn angles(bounds: &Bounds, step: f32) -> Vec<f32> {
    let [from, to] = bounds.angles;
    let up_to = |from: f32, to: f32, multiple: u32| {
        let steps = (((to - from) / step).ceil() as u32).next_multiple_of(multiple);
        (0..steps).map(move |index| from + (to - from) * index as f32 / steps as f32)
    };
    if bounds.is_full_circle() {
        return up_to(from, to, 4).collect();
    }
    let upright = 0.0_f32.clamp(from, to);
    up_to(from, upright, 1)
        .chain(up_to(upright, to, 1))
        .chain([to])
        .collect()
}

/// The grids to search, of which there are none if there is nothing to find.
pub fn plan(profile: &Profile, bounds: &Bounds, pruning: &Pruning, template: [u32; 2]) -> Vec<Grid> {
    let mut grids: Vec<Grid> = Vec::new();
    if profile.reduction == 0.0 {
        return grids;
    }
    let sector_of = |angle: f32| ((angle - bounds.angles[0]) / FRAC_PI_4) as u32;
    let bands_in_octave = if sector_of(bounds.angles[1]) < 4 { 4.0 } else { 2.0 };
    let (mut scale, mut first_scale) = (bounds.scales[0], 0.0);
    let mut open_layers = HashMap::new();
    loop {
        let level = if pruning.uses_pyramid {
            profile.coarse_level(scale)
        } else {
            0
        };
        let radius = profile.radius * scale / (1 << level) as f32;
        if grids.last().is_none_or(|grid| grid.level != level) {
            let phase = template
                .map(|side| if level == 0 && side % 2 == 0 { 0.5 } else { 0.0 })
                .into();
            let is_full_circle = bounds.is_full_circle();
            grids.push(Grid {
                level,
                reach: 0,
                phase,
                entries: Vec::new(),
                is_full_circle,
                tagged: Vec::new(),
            });
            open_layers.clear();
            first_scale = scale;
        }
        let Some(grid) = grids.last_mut() else { break };
        grid.reach = grid.reach.max(radius.ceil() as u32 + 1);
        let step = pruning.rim_step_on(level) / radius.max(4.0);
        let band = (bands_in_octave * (scale / first_scale).log2()) as u32;
        for angle in angles(bounds, step) {
            let layer = open_layers.entry((sector_of(angle), band)).or_insert(usize::MAX);
            if grid.tagged.get(*layer).is_none_or(|tags| tags.len() == 1 << TAG_BITS) {
                *layer = grid.tagged.len();
                grid.tagged.push(Vec::new());
            }
            grid.entries.push(Entry {
                angle,
                scale,
                layer: *layer as u32,
                tag: grid.tagged[*layer].len() as u32,
            });
            grid.tagged[*layer].push([angle, scale]);
        }
        if scale >= bounds.scales[1] {
            break;
        }
        let next_stop = if scale < 1.0 {
            bounds.scales[1].min(1.0)
        } else {
            bounds.scales[1]
        };
        scale = (scale * (1.0 + step)).min(next_stop);
    }
    grids
}

impl Grid {
    pub fn layers(&self) -> u32 {
        self.tagged.len() as u32
    }

    /// What a peak of this grid's stack stands for, in the tile's pixels.
    pub fn pose(&self, x: u32, y: u32, score: f32, layer_height: u32) -> Option<Pose> {
        let tag = score.to_bits() as usize % (1 << TAG_BITS);
        let [angle, scale] = *self.tagged.get((y / layer_height) as usize)?.get(tag)?;
        let cell = Vec2::new(x as f32, (y % layer_height) as f32) + self.phase;
        let centre = ((cell + 0.5) * (1 << self.level) as f32 - 0.5).into();
        Some(Pose {
            centre,
            angle,
            scale,
            score,
            level: self.level as u32,
        })
    }
}
