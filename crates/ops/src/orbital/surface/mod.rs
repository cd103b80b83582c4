//! An orbital's isosurface, traced through the same functions as its slices. No mesh of triangles is ever made.

mod camera;
mod field;
mod model;
mod tiles;

pub use camera::{Orbit, Projection};
pub use field::Field;
use glam::{DVec2, DVec3};
use matchlight_core::pixels::Layout;
use matchlight_core::{Rect, Result, SampleType};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};
use model::Rod;
use tiles::{TILE, Tiles};

use super::Level;
use crate::view::ColourMap;

/// How much of an atom or a bond shows through the lobe that it lies just under, of 255.
const SHOWS_THROUGH: u8 = 110;
const PLANE_OPACITY: f64 = 0.16;
/// A ray takes about this many samples.
const USUAL_SAMPLES: u64 = 12;
/// The rows of workgroups are taken this far apart. It is a prime beyond their number.
const SHUFFLE: u32 = 7919;

/// The colours of what is neither orbital nor atom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inks {
    pub background: [u8; 3],
    pub cell: [u8; 3],
    pub plane: [u8; 3],
}

/// One picture of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    pub size: [u32; 2],
    pub level: Level,
    pub orbit: Orbit,
    /// Whether the user is turning the view. The scale then stays the same from any direction.
    pub is_turned_freely: bool,
    /// A point on the slice's plane, and its normal.
    pub plane: Option<[DVec3; 2]>,
    pub inks: Inks,
    pub is_smooth: bool,
}

impl Shot {
    /// A shot on white paper.
    pub fn of(size: [u32; 2], level: Level) -> Self {
        let inks = Inks {
            background: [255; 3],
            cell: [70, 74, 82],
            plane: [0, 110, 176],
        };
        Self {
            size,
            level,
            orbit: Orbit::default(),
            is_turned_freely: false,
            plane: None,
            inks,
            is_smooth: true,
        }
    }
}

/// A band of rows. Its edges are found from the rays of the rows above and below it too.
struct Traced {
    inner: Rect,
    with_neighbours: Rect,
    met: Buffer,
}

fn vector(vector: DVec3) -> [f32; 4] {
    vector.extend(0.0).as_vec4().to_array()
}

/// What an imaginary part adds to a lobe's colour, in linear light.
const QUARTER_TURN: DVec3 = DVec3::new(0.05, 0.42, -0.26);

/// The colours that a slice has for well negative and well positive values, in linear light.
fn signs() -> [DVec3; 2] {
    [0.17, 0.83].map(|share| {
        DVec3::from(
            ColourMap::Diverging
                .colour(share)
                .map(|part| (f64::from(part) / 255.0).powi(2)),
        )
    })
}

/// The colour of a lobe of this phase, in full light.
pub fn phase_colour(phase: f32) -> [u8; 3] {
    let ([negative, positive], (sin, cos)) = (signs(), f64::from(phase).sin_cos());
    let linear = (negative.lerp(positive, cos.midpoint(1.0)) + QUARTER_TURN * sin).max(DVec3::splat(0.02));
    linear.to_array().map(|part| (255.0 * part.sqrt()).round() as u8)
}

impl Field {
    /// Whether its colours stand for more than a sign.
    pub fn has_phases(&self) -> bool {
        !self.shows_density && self.set.phases[0].is_none()
    }

    pub fn projection(&self, shot: &Shot) -> Projection {
        Projection::new(
            self,
            shot.orbit,
            DVec2::from(shot.size.map(f64::from)),
            shot.is_turned_freely,
        )
    }

    /// The corners of the part of the shot's plane that lies in the cells.
    pub fn section(&self, shot: &Shot) -> Vec<DVec3> {
        shot.plane
            .map(|plane| model::section(&self.set.file, self.repeat, plane))
            .unwrap_or_default()
    }

    fn tiles(&self, shot: &Shot, projection: &Projection) -> Tiles {
        let radius = (f64::from(shot.size[0].min(shot.size[1])) / 900.0).max(0.7) / projection.pixels_per_bohr;
        let (file, corners) = (&self.set.file, self.section(shot));
        let first_cell = if self.repeat.max_element() > 1 {
            model::edges(file, glam::UVec3::ONE).collect()
        } else {
            Vec::new()
        };
        let cell = model::edges(file, self.repeat).chain(first_cell).map(|ends| Rod {
            ends,
            radius,
            colour: shot.inks.cell,
        });
        let rim = corners.iter().zip(corners.iter().cycle().skip(1));
        let rim = rim.map(|(&start, &end)| Rod {
            ends: [start, end],
            radius: 1.6 * radius,
            colour: shot.inks.plane,
        });
        let atoms = self.rods.iter().map(|&rod| (rod, SHOWS_THROUGH));
        Tiles::new(
            atoms.chain(cell.chain(rim).map(|line| (line, 0))),
            projection,
            shot.size,
        )
    }

    /// The length of a ray's step, in bohr: half a mesh cell of samples, or an eighth of the shortest wave.
    fn step(&self) -> f64 {
        let set = &self.set;
        let cells = (0..3).map(|axis| set.file.cell.lattice.col(axis).length() / set.mesh[axis] as f64);
        cells.fold(f64::MAX, f64::min) / 2.0 * if set.file.is_sampled() { 1.0 } else { set.mesh_factor }
    }

    /// All but the rows and the buffers that a launch writes.
    fn tracing(&self, job: &Job, shot: &Shot) -> Result<Dispatch> {
        let (set, projection) = (&self.set, self.projection(shot));
        let (tiles, inverse) = (self.tiles(shot, &projection), set.file.cell.inverse);
        let plane = shot.plane.and_then(|[through, normal]| {
            let (through, normal) = (
                projection.of_point(through),
                projection.of_direction(normal).normalize(),
            );
            let depth = DVec3::new(-normal.x, -normal.y, normal.dot(through)) / normal.z;
            (normal.z.abs() > 1e-6).then(|| depth.extend(PLANE_OPACITY).as_vec4().to_array())
        });
        let colour =
            |ink: [u8; 3], power: i32| vector(DVec3::from(ink.map(|part| (f64::from(part) / 255.0).powi(power))));
        let [negative, positive] = signs();
        let mut dispatch = set.dispatch("orbital/surface.wgsl", true);
        for (axis, [in_cells, in_space]) in [
            ["across", "right_axis"],
            ["down", "down_axis"],
            ["forward", "forward_axis"],
        ]
        .into_iter()
        .enumerate()
        {
            let pixel = projection.axes.col(axis);
            dispatch = dispatch
                .param(in_cells, vector(inverse * pixel))
                .param(in_space, vector(pixel));
        }
        Ok(dispatch
            .define("sums_parts", self.parts() > 1)
            .define("tile", TILE)
            .param("corner", vector(inverse * (projection.corner - set.file.corner)))
            .param("repeat", vector(self.repeat.as_dvec3()))
            .param("voxels", self.voxels.extend(0).to_array())
            .param("plane", plane.unwrap_or_default())
            .param("plane_colour", colour(shot.inks.plane, 1))
            .param("background", colour(shot.inks.background, 2))
            .param("positive", vector(positive))
            .param("negative", vector(negative))
            .param("quarter_turn", vector(QUARTER_TURN))
            .param("turn", set.turn(0, false))
            .param("size", shot.size)
            .param("tiles_across", tiles.across)
            .param("parts", self.parts() as u32)
            .param("level", self.magnitude(shot.level).powi(2).clamp(1e-30, 1e30) as f32)
            .param("step", (self.step() * projection.pixels_per_bohr) as f32)
            .param("radius", projection.radius as f32)
            .param("shows_phase", !self.shows_density)
            .param("smooths", shot.is_smooth)
            .bind("bounds", &self.bounds)
            .param("first_rod", tiles.list.len() as u32)
            // They share a buffer, since WebGPU promises only eight.
            .bind(
                "tiles",
                &job.gpu()
                    .upload(&[&tiles.list[..], bytemuck::cast_slice(&tiles.rods)].concat())?,
            ))
    }

    /// Records the picture. Also gives, for each band of rows, what the first rays have met.
    fn record(&self, job: &mut Job, shot: &Shot) -> Result<(GpuImage, Vec<Traced>)> {
        let layout = Layout::new(shot.size[0].into(), shot.size[1].into(), 4, SampleType::U8)?;
        let (image, tracing, mut all) = (GpuImage::new(job, layout)?, self.tracing(job, shot)?, Vec::new());
        let rows_at_once = (GpuImage::rows_per_binding(job, layout) / 2).saturating_sub(2).max(1);
        let work = USUAL_SAMPLES * self.set.work(false) * self.parts() as u64;
        for chunk in image.chunks() {
            for part in Rect::new(0, chunk.rows.start, layout.width, chunk.rows.len() as u32)
                .tiles([layout.width, rows_at_once])
            {
                let top = part.y.saturating_sub(1);
                let first = Rect::new(0, top, layout.width, (part.bottom() + 1).min(layout.height) - top);
                let traced = job.buffer(8 * first.area())?;
                for (rows, is_first) in [(first, true), (part, false)] {
                    job.dispatch(
                        tracing
                            .clone()
                            .param("rows", [rows.y, rows.height])
                            .param("first_rows", [first.y, first.height])
                            .param("shuffle", [SHUFFLE, rows.height.div_ceil(8)])
                            .param("is_first", is_first)
                            .param("pitch", image.pitch())
                            .param("start", (part.y - chunk.rows.start) * image.pitch())
                            .bind("traced", &traced)
                            .bind("image", &chunk.buffer)
                            .cover(rows.size(), [8, 8])
                            .work(rows.area() * if is_first || shot.is_smooth { work } else { 50 }),
                    );
                }
                all.push(Traced {
                    inner: part,
                    with_neighbours: first,
                    met: traced,
                });
            }
        }
        Ok((image, all))
    }

    /// Records the picture, as opaque RGBA.
    pub fn draw(&self, job: &mut Job, shot: &Shot) -> Result<GpuImage> {
        self.record(job, shot).map(|(image, _)| image)
    }

    /// Where the rays through the pixels' middles meet the surface, unless an atom or a face of the cells comes first.
    pub async fn crossings(&self, job: &mut Job, shot: &Shot) -> Result<Vec<DVec3>> {
        let (projection, mut points) = (self.projection(shot), Vec::new());
        for Traced {
            inner,
            with_neighbours: rows,
            met,
        } in self.record(job, shot)?.1
        {
            let met: Vec<[f32; 2]> = job.read(&met, rows.area() as usize).await?;
            let crosses = |(pixel, [_, depth]): &(Rect, [f32; 2])| inner.contains(pixel.x, pixel.y) && *depth < 1e8;
            for (pixel, [_, depth]) in rows.tiles([1, 1]).zip(met).filter(crosses) {
                let middle = DVec2::from(pixel.origin().map(f64::from)) + 0.5;
                points.push(projection.corner + projection.axes * middle.extend(depth.into()));
            }
        }
        Ok(points)
    }
}

/// The magnitude at a level, and the points of its surface in a picture of that size. Only tests use it.
#[cfg(feature = "testing")]
pub fn traced_points(
    gpu: &matchlight_gpu::Gpu,
    path: Option<&std::path::Path>,
    settings: &super::OrbitalSettings,
    (level, repeat, size): (&str, [u32; 3], [u32; 2]),
) -> Result<(f64, Vec<[f64; 3]>)> {
    let (job, shot) = (&mut Job::new(gpu), Shot::of(size, level.parse()?));
    let file = matchlight_core::formats::waves::read_or_sample(path, settings.hints())?.into();
    gpu.block_on(async {
        let set = super::OrbitalSet::build(job, &file, settings).await?.into();
        let field = Field::new(job, set, settings.bands > 1, repeat).await?;
        Ok((
            field.magnitude(shot.level),
            field.crossings(job, &shot).await?.into_iter().map(Into::into).collect(),
        ))
    })
}
