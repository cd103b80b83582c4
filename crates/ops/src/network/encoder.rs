//! The image encoder: a Hiera backbone of four stages (Ryali et al., 2023), and the neck that joins them.

use std::ops::Range;
use std::sync::Arc;

use matchlight_core::Result;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::layers::{Attention, Weights, feed_forward};
use super::{Activation, Backend, Linear, Matrix, NO_ROW, Network, Norm, Program, Tensor, Windows};

/// The side of a token, in the pixels that the encoder is given.
pub const TOKEN: usize = 16;
/// The side of a patch, which is a token of the first stage.
const PATCH: usize = 4;
const WIDTHS: [usize; 4] = [96, 192, 384, 768];
const DEPTHS: [usize; 4] = [1, 2, 7, 2];
const WINDOWS: [usize; 4] = [8, 4, 14, 7];
const GLOBAL_BLOCKS: [usize; 3] = [5, 7, 9];
const HEAD_WIDTH: usize = 96;
const EPSILON: f32 = 1e-6;
/// The side of the coarse grid of positions, and of the patches' kernel.
const SEVEN: usize = 7;

struct Block {
    norms: [Norm; 2],
    attention: Attention,
    mlp: [Linear; 2],
    /// The first block of a later stage widens the tokens, and pools them.
    widen: Option<Linear>,
    window: Option<usize>,
}

impl Block {
    fn new(weights: &Weights<'_>, [from, width]: [usize; 2], window: Option<usize>) -> Option<Self> {
        let joined = Linear::new(&weights.at("attn.qkv"), from, 3 * width)?;
        let third = |index: usize| {
            let part =
                |whole: &Matrix| Matrix::from_fn(whole.rows, width, |row, at| whole.row(row)[index * width + at]);
            Linear {
                weights: part(&joined.weights),
                bias: part(&joined.bias),
            }
        };
        let output = Linear::new(&weights.at("attn.proj"), width, width)?;
        Some(Self {
            norms: [
                Norm::new(&weights.at("layer_norm1"), from, EPSILON)?,
                Norm::new(&weights.at("layer_norm2"), width, EPSILON)?,
            ],
            attention: Attention::new([third(0), third(1), third(2), output], width / HEAD_WIDTH),
            mlp: feed_forward(&weights.at("mlp"), width, 4 * width)?,
            widen: if from == width {
                None
            } else {
                Some(Linear::new(&weights.at("proj"), from, width)?)
            },
            window,
        })
    }

    fn forward<B: Backend>(
        &self,
        backend: &mut B,
        mut x: Tensor<B::Storage>,
        grid: &mut [usize; 2],
    ) -> Result<Tensor<B::Storage>> {
        let normed = self.norms[0].forward(backend, &x)?;
        let mut queries = self.attention.query.forward(backend, &normed)?;
        let of_keys = Windows {
            grid: *grid,
            window: self.window.map_or(*grid, |side| [side; 2]),
        };
        let mut of_queries = of_keys;
        if let Some(widen) = &self.widen {
            x = widen.forward(backend, &normed)?;
            x = backend.pool(&x, grid[0])?;
            queries = backend.pool(&queries, grid[0])?;
            *grid = grid.map(|side| side / 2);
            of_queries = Windows {
                grid: *grid,
                window: of_keys.window.map(|side| side / 2),
            };
        }
        x = self
            .attention
            .forward(backend, [&queries, &normed, &normed], [of_queries, of_keys], Some(&x))?;
        let normed = self.norms[1].forward(backend, &x)?;
        backend.feed_forward(&normed, &self.mlp, &x, Activation::Gelu)
    }
}

pub struct Encoder {
    /// The 7×7 kernel, as a layer over the 2×2 patches that it reaches into.
    patches: Linear,
    coarse_positions: Matrix,
    window_positions: Matrix,
    /// The positions of the last grid. The tiles of a picture are all alike.
    positions: Mutex<Option<([usize; 2], Matrix)>>,
    stages: Vec<Vec<Block>>,
    /// What each stage gives the decoder, with the layers of the decoder that take no prompt.
    neck: [Linear; 4],
}

impl Encoder {
    pub(super) fn new(all: &Weights<'_>) -> Option<Self> {
        let (backbone, mut stages, mut index) = (all.at("vision_encoder.backbone"), Vec::new(), 0);
        for (stage, depth) in DEPTHS.into_iter().enumerate() {
            let block = |place: usize| {
                let from = if place == 0 { stage.saturating_sub(1) } else { stage };
                let window = (!GLOBAL_BLOCKS.contains(&(index + place))).then_some(WINDOWS[from]);
                Block::new(
                    &backbone.at("blocks").at(index + place),
                    [WIDTHS[from], WIDTHS[stage]],
                    window,
                )
            };
            stages.push((0..depth).map(block).collect::<Option<_>>()?);
            index += depth;
        }
        let lateral =
            |stage: usize| Linear::new(&all.at("vision_encoder.neck.convs").at(3 - stage), WIDTHS[stage], 256);
        let skip = |name, width| Linear::new(&all.at("mask_decoder").at(name), 256, width);
        let embedding = lateral(2)?
            .with_more_bias(&all.matrix("no_memory_embedding", 1, 256)?)
            .with_more_bias(&all.matrix("prompt_encoder.no_mask_embed.weight", 1, 256)?);
        Some(Self {
            patches: over_patches(&Linear::new(
                &backbone.at("patch_embed.projection"),
                3 * SEVEN * SEVEN,
                WIDTHS[0],
            )?),
            coarse_positions: backbone.matrix("pos_embed", WIDTHS[0], SEVEN * SEVEN)?,
            window_positions: backbone.matrix("pos_embed_window", WIDTHS[0], WINDOWS[0] * WINDOWS[0])?,
            positions: Mutex::default(),
            stages,
            neck: [
                lateral(0)?.then(&skip("conv_s0", 32)?),
                lateral(1)?.then(&skip("conv_s1", 64)?),
                embedding,
                lateral(3)?,
            ],
        })
    }

    /// The coarse positions enlarged to the grid, plus those within each window.
    fn positions(&self, grid @ [width, height]: [usize; 2]) -> Matrix {
        let mut kept = self.positions.lock();
        if let Some((_, positions)) = kept.as_ref().filter(|(of, _)| *of == grid) {
            return positions.clone();
        }
        let widened = Matrix::from_fn(SEVEN * width, WIDTHS[0], |row, channel| {
            let coarse = &self.coarse_positions.row(channel)[row / width * SEVEN..];
            bicubic(row % width, width)
                .iter()
                .map(|&(x, weight)| weight * coarse[x])
                .sum()
        });
        let (down, side): (Vec<_>, _) = ((0..height).map(|y| bicubic(y, height)).collect(), WINDOWS[0]);
        let positions = Matrix::from_fn(width * height, WIDTHS[0], |row, channel| {
            let (x, y) = (row % width, row / width);
            let coarse = down[y]
                .iter()
                .map(|&(y, weight)| weight * widened.row(y * width + x)[channel]);
            coarse.sum::<f32>() + self.window_positions.row(channel)[y % side * side + x % side]
        });
        kept.insert((grid, positions)).1.clone()
    }
}

/// The coarse positions and their weights for one of `count` places, as PyTorch interpolates them.
fn bicubic(place: usize, count: usize) -> [(usize, f32); 4] {
    const A: f32 = -0.75;
    let at = (place as f32 + 0.5) * SEVEN as f32 / count as f32 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|step| {
        let distance = (at.floor() + step - at).abs();
        let weight = if distance <= 1.0 {
            ((A + 2.0) * distance - (A + 3.0)) * distance * distance + 1.0
        } else {
            A * (((distance - 5.0) * distance + 8.0) * distance - 4.0)
        };
        (((at.floor() + step) as usize).min(SEVEN - 1), weight)
    })
}

/// A patch's kernel reaches three pixels into the patches above it and to its left.
fn over_patches(kernel: &Linear) -> Linear {
    let weights = Matrix::from_fn(4 * PATCH * PATCH * 3, WIDTHS[0], |input, output| {
        let (patch, pixel, channel) = (input / (3 * PATCH * PATCH), input / 3 % (PATCH * PATCH), input % 3);
        let [x, y] = [patch % 2 * PATCH + pixel % PATCH, patch / 2 * PATCH + pixel / PATCH];
        if x == 0 || y == 0 {
            return 0.0;
        }
        kernel.weights.row((channel * SEVEN + y - 1) * SEVEN + x - 1)[output]
    });
    Linear {
        weights,
        bias: kernel.bias.clone(),
    }
}

/// The encoder on one tile.
pub struct Encode {
    network: Arc<Network>,
    patches: Matrix,
    tokens: [usize; 2],
}

/// The parts of a token's features, where those of [`Encoded`] stand side by side.
pub const DEEP: Range<usize> = 0..384;
pub const EMBEDDING: Range<usize> = 384..640;
pub const MIDDLE: Range<usize> = 640..896;
pub const FINE: Range<usize> = 896..1408;
pub const DEPTH: usize = FINE.end;

/// Each has a row for each token.
pub struct Encoded {
    /// The backbone's third stage, which tells best what a thing is.
    pub deep: Matrix,
    pub embedding: Matrix,
    /// The 64 channels of each quarter of the token.
    pub middle: Matrix,
    /// The 32 channels of each quarter of each quarter.
    pub fine: Matrix,
}

impl From<Vec<Matrix>> for Encoded {
    fn from(outputs: Vec<Matrix>) -> Self {
        let [deep, embedding, middle, fine] = std::array::from_fn(|index| outputs[index].clone());
        Self {
            deep,
            embedding,
            middle,
            fine,
        }
    }
}

impl Encode {
    /// `pixels` are red, green and blue from 0 to 1, in reading order. There is an even number of `tokens` each way.
    pub fn new(network: &Arc<Network>, pixels: &[[f32; 3]], tokens: [usize; 2]) -> Self {
        const MEANS: [f32; 3] = [0.485, 0.456, 0.406];
        const DEVIATIONS: [f32; 3] = [0.229, 0.224, 0.225];
        let (width, mut patches) = (tokens[0] * TOKEN, vec![0.0; 3 * pixels.len()]);
        let bands = patches.as_chunks_mut().0.par_chunks_mut(PATCH * width);
        bands.zip(pixels.par_chunks(PATCH * width)).for_each(|(patches, band)| {
            for (at, normal) in patches.iter_mut().enumerate() {
                let pixel = band[at / PATCH % PATCH * width + at / (PATCH * PATCH) * PATCH + at % PATCH];
                *normal = [0, 1, 2].map(|channel| (pixel[channel] - MEANS[channel]) / DEVIATIONS[channel]);
            }
        });
        Self {
            network: Arc::clone(network),
            patches: Matrix::new(patches, 3 * PATCH * PATCH),
            tokens,
        }
    }
}

/// An index for each place of a grid, in reading order, and for each of `count` parts of that place.
fn indices([width, height]: [usize; 2], count: usize, index: impl Fn([usize; 2], usize) -> Option<usize>) -> Vec<u32> {
    let mut rows = Vec::with_capacity(width * height * count);
    for place in (0..height).flat_map(|y| (0..width).map(move |x| [x, y])) {
        rows.extend((0..count).map(|part| index(place, part).map_or(NO_ROW, |row| row as u32)));
    }
    rows
}

impl Program for Encode {
    const IS_KEPT_IN_F16: bool = true;

    fn record<B: Backend>(&self, backend: &mut B) -> Result<Vec<Tensor<B::Storage>>> {
        let (encoder, tokens) = (&self.network.encoder, self.tokens);
        let mut grid = tokens.map(|side| side * TOKEN / PATCH);
        let patches = backend.input(&self.patches)?;
        let reached = |[x, y]: [usize; 2], part: usize| {
            Some((y + part / 2).checked_sub(1)? * grid[0] + (x + part % 2).checked_sub(1)?)
        };
        let mut x = backend
            .gather(&patches, &indices(grid, 4, reached))?
            .reshaped(4 * patches.columns);
        let positions = backend.constant(&encoder.positions(grid))?;
        x = backend.linear(&x, &encoder.patches, Some(&positions), Activation::None)?;
        let mut stages = Vec::new();
        for blocks in &encoder.stages {
            for block in blocks {
                x = block.forward(backend, x, &mut grid)?;
            }
            stages.push(x.clone());
        }

        let coarsest = encoder.neck[3].forward(backend, &stages[3])?;
        let above = indices(tokens, 1, |[x, y], _| Some(y / 2 * tokens[0] / 2 + x / 2));
        let enlarged = backend.gather(&coarsest, &above)?;
        let embedding = backend.linear(&stages[2], &encoder.neck[2], Some(&enlarged), Activation::None)?;
        let mut outputs = vec![stages[2].clone(), embedding];
        for (stage, side) in [(1, 2), (0, 4)] {
            let skip = encoder.neck[stage].forward(backend, &stages[stage])?;
            let inside = |[x, y]: [usize; 2], part: usize| {
                let [across, down] = place_of_part(part);
                Some((y * side + down) * tokens[0] * side + x * side + across)
            };
            let by_token = backend.gather(&skip, &indices(tokens, side * side, inside))?;
            outputs.push(by_token.reshaped(side * side * skip.columns));
        }
        Ok(outputs)
    }
}

/// Where in its token a quarter lies, or a quarter of a quarter. The decoder's upscaling yields them in this order.
pub fn place_of_part(part: usize) -> [usize; 2] {
    [part & 1 | part >> 1 & 2, part >> 1 & 1 | part >> 2 & 2]
}
