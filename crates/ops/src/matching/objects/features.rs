//! What the encoder makes of a whole picture, blended from tiles that overlap.

use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use matchlight_core::background::in_background;
use matchlight_core::objects::Point;
use matchlight_core::pixels::PixelSize;
use matchlight_core::{Error, Rect, Result};
use matchlight_gpu::Job;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::canvas::Canvas;
use super::heat::Background;
use super::masks::MaskCache;
use super::tokens::{OVERLAP, Share, Tokens};
use crate::matching::learn::Picture;
use crate::network::{self, Encode, Encoded, Network, NetworkPath, TOKEN};

/// A picture is resampled until an example's box is about this wide.
pub const BOX_PIXELS: f64 = 56.0;
/// More would only enlarge the blur.
pub const MOST_ZOOM: f64 = 4.0;
/// A tile has up to this many tokens a side.
const TILE: usize = 64;
/// The host records or reads one tile while the device encodes the other.
const TILES_IN_FLIGHT: usize = 2;
/// The features of so many tiles take 1.1 GB.
const MOST_TILES: usize = 128;

/// How far the examples' picture is magnified for the network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    pub zoom: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_size: Option<PixelSize>,
}

impl Resolution {
    /// The zoom goes in half octaves, so that most changes to a box keep the features.
    pub fn zoom_for([width, height]: [u32; 2]) -> f64 {
        let side = (f64::from(width) * f64::from(height)).sqrt();
        ((2.0 * (BOX_PIXELS / side).log2()).round() / 2.0).exp2().min(MOST_ZOOM)
    }

    /// About the size of the examples.
    fn size(&self) -> [u32; 2] {
        [(BOX_PIXELS / self.zoom).round() as u32; 2]
    }
}

/// What is encoded of a picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// All but its margins, within the region if there is one.
    Scene(Option<Rect>),
    /// A file that shows one object. The network needs ground round it.
    Template,
}

/// The grid of tokens, and where it lies in the picture.
#[derive(Clone, Copy)]
pub struct Grid {
    pub size: [usize; 2],
    /// The part of the picture that it covers. A template's has a margin too.
    pub area: Rect,
    corner: Point,
    /// A token's width and height in pixels.
    pub token: [f64; 2],
}

impl Grid {
    /// A position in the picture, in tokens from the grid's corner.
    pub fn place_of(&self, at: Point) -> [f32; 2] {
        [0, 1].map(|axis| ((at[axis] - self.corner[axis]) / self.token[axis]) as f32)
    }

    pub fn position_of(&self, place: [f32; 2]) -> Point {
        [0, 1].map(|axis| self.corner[axis] + f64::from(place[axis]) * self.token[axis])
    }

    /// The tokens of each tile along one axis. All are equally long, and start at even tokens.
    fn spans(&self, axis: usize) -> Vec<Range<usize>> {
        let all = self.size[axis];
        let count = all.saturating_sub(OVERLAP).div_ceil(TILE - OVERLAP).max(1);
        let length = 2 * (all + OVERLAP * (count - 1)).div_ceil(2 * count);
        let start = |index: usize| 2 * (index * (all - length)).div_ceil(2 * (count - 1).max(1));
        (0..count).map(|index| start(index)..start(index) + length).collect()
    }
}

pub struct Features {
    pub(super) network: Arc<Network>,
    pub path: NetworkPath,
    pub(super) grid: Grid,
    pub(super) canvas: Arc<Canvas>,
    pub(super) tokens: Tokens,
    pub(super) background: Background,
    pub(super) masks: MaskCache,
    /// Tells the pictures apart in which examples and marks were drawn.
    pub(super) fingerprint: String,
    pub(super) resolution: Resolution,
    /// How many times as large things are here, by the pixel sizes.
    pub magnification: f64,
}

impl Features {
    pub async fn of(
        job: &mut Job,
        network: &Arc<Network>,
        picture: Picture<'_>,
        resolution: &Resolution,
        subject: Subject,
        is_grey: bool,
    ) -> Result<Self> {
        let layout = picture.image.layout();
        let magnification = picture
            .extent
            .magnification(resolution.size(), resolution.pixel_size.as_ref())?;
        let (area, margin) = match subject {
            Subject::Template => (layout.bounds(), layout.width.max(layout.height) * 3 / 2),
            Subject::Scene(region) => {
                let region = region.unwrap_or(layout.bounds());
                region
                    .check_inside(layout, "search region")
                    .map_err(|error| error.of_key("settings.region"))?;
                let size = resolution.size().map(|side| (f64::from(side) * magnification) as u32);
                (picture.extent.for_objects(layout, &[size]).within(region), 0)
            }
        };
        let grid = grid_over(area, margin, resolution.zoom / magnification)?;
        let (path, pixels) = (NetworkPath::best(job).await?, picture.image.download(job).await?);
        let canvas = Arc::new(in_background(move || Ok(Canvas::new(pixels, area, margin, is_grey))).await?);
        let (tokens, fingerprint) = encode(job, network, path, &canvas, grid).await?;
        let table = tokens.is_kept_whole(path).then(|| tokens.table.clone());
        let described = in_background(move || Ok((Background::of(&tokens), tokens)));
        table.map_or(Ok(()), |table| path.upload(job, &table))?;
        let (background, tokens) = described.await?;
        Ok(Self {
            network: Arc::clone(network),
            path,
            grid,
            canvas,
            tokens,
            background,
            masks: MaskCache::default(),
            fingerprint,
            resolution: resolution.clone(),
            magnification,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.tokens.bytes() + Background::BYTES + self.canvas.bytes()
    }
}

fn grid_over(area: Rect, margin: u32, zoom: f64) -> Result<Grid> {
    let sides = area.size().map(|side| f64::from(side + 2 * margin));
    let size = sides.map(|side| 2 * ((side * zoom / (2 * TOKEN) as f64).round() as usize).max(1));
    let grid = Grid {
        size,
        area,
        corner: area.origin().map(|at| f64::from(at) - f64::from(margin) - 0.5),
        token: [0, 1].map(|axis| sides[axis] / size[axis] as f64),
    };
    let tiles = grid.spans(0).len() * grid.spans(1).len();
    if tiles > MOST_TILES {
        return Err(Error::limit(format!(
            "for objects this small, {}×{} pixels are {tiles} of the network's tiles, and the limit is {MOST_TILES}. \
             Crop the picture or give a search region, or use another method.",
            area.width, area.height
        )));
    }
    Ok(grid)
}

/// Gives the hash of what the encoder has seen too. While a tile is encoded, the host prepares the next and
/// blends the one before.
async fn encode(
    job: &mut Job,
    network: &Arc<Network>,
    path: NetworkPath,
    canvas: &Arc<Canvas>,
    grid: Grid,
) -> Result<(Tokens, String)> {
    let [columns, rows] = [0, 1].map(|axis| Share::of_each(&grid.spans(axis)));
    let tiles: Vec<_> = rows
        .iter()
        .flat_map(|down| columns.iter().map(|across| [across.clone(), down.clone()]))
        .collect();
    let prepare = |shares: &[Share; 2]| {
        let (network, canvas, size) = (
            Arc::clone(network),
            Arc::clone(canvas),
            shares.each_ref().map(|share| share.weights.len()),
        );
        let [left, top, width, height] =
            [shares[0].start, shares[1].start, size[0], size[1]].map(|tokens| (tokens * TOKEN) as u32);
        in_background(move || {
            let pixels = canvas.resampled(
                grid.size.map(|tokens| (tokens * TOKEN) as u32),
                Rect::new(left, top, width, height),
            );
            Ok((
                xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&pixels)),
                Encode::new(&network, &pixels, size),
            ))
        })
    };
    let (origin, mut hash) = (job.sibling(), Xxh3::new());
    let run = async |prepared: Result<(u64, Encode)>| {
        let ((seen, program), mut own) = (prepared?, origin.sibling());
        let encoded = Encoded::from(network::run(&mut own, path, program).await?);
        Ok::<_, Error>((seen, encoded, own))
    };
    let at_once = if job.overlaps_work() && path != NetworkPath::HostLayers {
        TILES_IN_FLIGHT
    } else {
        1
    };
    let mut encoded = pin!(stream::iter(&tiles).map(prepare).buffered(2).map(run).buffered(at_once));
    let (mut blended, mut done) = (in_background(move || Ok(Tokens::zeros(grid.size))), 0);
    job.report((tiles.len() > 1).then_some(0.0));
    while let Some((seen, encoded, own)) = encoded.try_next().await? {
        job.absorb(own);
        hash.update(&seen.to_le_bytes());
        let (mut tokens, shares) = ((&mut blended).await?, tiles[done].clone());
        blended = in_background(move || {
            tokens.blend(&encoded, shares.each_ref());
            Ok(tokens)
        });
        done += 1;
        job.report(Some(done as f32 / tiles.len() as f32));
    }
    job.report(None);
    Ok((blended.await?, format!("{:016x}", hash.digest())))
}

#[cfg(test)]
mod tests {
    use super::super::vector::add_scaled;
    use super::*;

    #[test]
    fn tiles_cover_any_grid_with_their_overlap_and_their_shares_add_up_to_one() {
        for side in (32..9000).step_by(32) {
            let grid = grid_over(Rect::new(0, 0, side, 1), 0, 1.0).unwrap();
            let (spans, mut sums) = (grid.spans(0), vec![0.0; grid.size[0]]);
            assert!(
                spans
                    .iter()
                    .all(|span| span.len() <= TILE && span.start % 2 == 0 && span.len() % 2 == 0)
            );
            assert!(
                spans.windows(2).all(|pair| pair[0].end >= pair[1].start + OVERLAP),
                "{spans:?}"
            );
            for share in Share::of_each(&spans) {
                add_scaled(
                    &mut sums[share.start..share.start + share.weights.len()],
                    1.0,
                    &share.weights,
                );
            }
            assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-6), "{side}");
        }
    }
}
