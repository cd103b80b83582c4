//! The rods of one picture, filed by the tiles that they may touch.

use glam::{DVec2, UVec2};

use super::Projection;
use super::model::Rod;
use crate::orbital::spheres::in_one_list;

pub const TILE: u32 = 32;

/// `Rod` in `rods.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Seen {
    start: [f32; 3],
    radius: f32,
    end: [f32; 3],
    colour: [u8; 4],
}

pub struct Tiles {
    pub across: u32,
    pub rods: Vec<Seen>,
    /// The tiles' rods, [in one list](in_one_list).
    pub list: Vec<u32>,
}

impl Tiles {
    /// Each rod comes with how much of it shows through a lobe.
    pub fn new(rods: impl Iterator<Item = (Rod, u8)>, projection: &Projection, size: [u32; 2]) -> Self {
        let counts = UVec2::from(size.map(|side| side.div_ceil(TILE)));
        let (mut filed, mut seen) = (vec![Vec::new(); counts.element_product() as usize], Vec::new());
        for (
            Rod {
                ends,
                radius,
                colour: [r, g, b],
            },
            through,
        ) in rods
        {
            let ([start, end], radius) = (
                ends.map(|end| projection.of_point(end)),
                radius * projection.pixels_per_bohr,
            );
            let [from, to] = [start, end].map(|end| end.truncate() / f64::from(TILE));
            let (reach, axis) = (radius / f64::from(TILE), to - from);
            let (low, high) = (
                (from.min(to) - reach).as_uvec2(),
                (from.max(to) + reach + 1.0).as_uvec2().min(counts),
            );
            for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
                let apart = DVec2::new(x.into(), y.into()) + 0.5 - from;
                let along = (apart.dot(axis) / axis.length_squared().max(1e-12)).clamp(0.0, 1.0);
                if apart.distance(axis * along) < reach + 0.71 {
                    filed[(y * counts.x + x) as usize].push(seen.len() as u32);
                }
            }
            let [start, end] = [start, end].map(|end| end.as_vec3().to_array());
            seen.push(Seen {
                start,
                radius: radius as f32,
                end,
                colour: [r, g, b, through],
            });
        }
        Self {
            across: counts.x,
            rods: seen,
            list: in_one_list(filed),
        }
    }
}
