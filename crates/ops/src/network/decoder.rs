//! The prompt encoder and the mask decoder, on a small window of tokens for each prompt.

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use matchlight_core::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::encoder::{EMBEDDING, FINE, MIDDLE, place_of_part};
use super::layers::{Attention, Weights, feed_forward};
use super::{Activation, Backend, Float, Linear, Matrix, Network, Norm, Program, Table, Tensor, Windows};

const WIDTH: usize = 256;
const HEADS: usize = 8;
/// The network was trained on this many tokens a side. A window lies in the middle of them.
const TRAINED_SIDE: usize = 64;
/// A sequence starts with a token for presence and one for quality. One for each mask follows.
const QUALITY_TOKEN: usize = 1;
const FIRST_MASK_TOKEN: usize = 2;
const MASKS: usize = 4;
const WINDOWS_KEPT: usize = 8;

fn attention(weights: &Weights<'_>, inner: usize) -> Option<Attention> {
    let into = |name| Linear::new(&weights.at(name), WIDTH, inner);
    let output = Linear::new(&weights.at("o_proj"), inner, WIDTH)?;
    Some(Attention::new(
        [into("q_proj")?, into("k_proj")?, into("v_proj")?, output],
        HEADS,
    ))
}

fn norm(weights: &Weights<'_>, name: &str) -> Option<Norm> {
    Norm::new(&weights.at(name), WIDTH, 1e-5)
}

/// A batch of sequences, with the positions that are added to them for attention.
struct Sequences<Storage> {
    values: Tensor<Storage>,
    positions: Tensor<Storage>,
    windows: Windows,
}

impl<Storage: Clone> Sequences<Storage> {
    /// What these become by attending to `others`, or else to themselves.
    fn attending<B: Backend<Storage = Storage>>(
        &self,
        backend: &mut B,
        (attention, norm): &(Attention, Norm),
        others: Option<&Self>,
    ) -> Result<Tensor<Storage>> {
        let others = others.unwrap_or(self);
        let queries = backend.add(&self.values, &self.positions)?;
        let queries = attention.query.forward(backend, &queries)?;
        let (keys, windows) = (
            backend.add(&others.values, &others.positions)?,
            [self.windows, others.windows],
        );
        let sum = attention.forward(backend, [&queries, &keys, &others.values], windows, Some(&self.values))?;
        norm.forward(backend, &sum)
    }
}

/// The prompt attends to itself and to the picture, and the picture then to the prompt.
struct TwoWayBlock {
    to_itself: (Attention, Norm),
    to_picture: (Attention, Norm),
    mlp: ([Linear; 2], Norm),
    to_prompt: (Attention, Norm),
}

impl TwoWayBlock {
    fn new(weights: &Weights<'_>) -> Option<Self> {
        let pair = |name, inner, its_norm| Some((attention(&weights.at(name), inner)?, norm(weights, its_norm)?));
        Some(Self {
            to_itself: pair("self_attn", WIDTH, "layer_norm1")?,
            to_picture: pair("cross_attn_token_to_image", WIDTH / 2, "layer_norm2")?,
            mlp: (
                feed_forward(&weights.at("mlp"), WIDTH, 2048)?,
                norm(weights, "layer_norm3")?,
            ),
            to_prompt: pair("cross_attn_image_to_token", WIDTH / 2, "layer_norm4")?,
        })
    }

    fn forward<B: Backend>(
        &self,
        backend: &mut B,
        [prompt, picture]: [&mut Sequences<B::Storage>; 2],
        is_first: bool,
    ) -> Result<()> {
        prompt.values = if is_first {
            // The prompt still is its positions, and what it attends to replaces it.
            let ((attention, norm), tokens) = (&self.to_itself, &prompt.values);
            let queries = attention.query.forward(backend, tokens)?;
            let attended = attention.forward(backend, [&queries, tokens, tokens], [prompt.windows; 2], None)?;
            norm.forward(backend, &attended)?
        } else {
            prompt.attending(backend, &self.to_itself, None)?
        };
        let attended = prompt.attending(backend, &self.to_picture, Some(picture))?;
        let sum = backend.feed_forward(&attended, &self.mlp.0, &attended, Activation::Relu)?;
        prompt.values = self.mlp.1.forward(backend, &sum)?;
        picture.values = picture.attending(backend, &self.to_prompt, Some(prompt))?;
        Ok(())
    }
}

/// Three layers that read one token of each sequence.
struct Head([Linear; 3]);

impl Head {
    fn new(weights: &Weights<'_>, outputs: usize) -> Option<Self> {
        let layer = |name, outputs| Linear::new(&weights.at(name), WIDTH, outputs);
        Some(Self([
            layer("proj_in", WIDTH)?,
            layer("layers.0", WIDTH)?,
            layer("proj_out", outputs)?,
        ]))
    }

    /// Gives the tokens that it has read too.
    fn forward<B: Backend>(
        &self,
        backend: &mut B,
        prompt: &Sequences<B::Storage>,
        token: usize,
    ) -> Result<[Tensor<B::Storage>; 2]> {
        let rows = (token..prompt.values.rows).step_by(prompt.windows.length());
        let tokens = backend.gather(&prompt.values, &rows.map(|row| row as u32).collect::<Vec<_>>())?;
        let hidden = backend.linear(&tokens, &self.0[0], None, Activation::Relu)?;
        let hidden = backend.linear(&hidden, &self.0[1], None, Activation::Relu)?;
        Ok([self.0[2].forward(backend, &hidden)?, tokens])
    }
}

/// A transposed 2×2 convolution, as a layer that yields a token's four quarters side by side.
fn upscaling(weights: &Weights<'_>, inputs: usize, outputs: usize) -> Option<Linear> {
    let (kernel, bias) = (
        weights.matrix("weight", inputs, 4 * outputs)?,
        weights.matrix("bias", 1, outputs)?,
    );
    Some(Linear {
        weights: Matrix::from_fn(inputs, 4 * outputs, |input, at| {
            kernel.row(input)[at % outputs * 4 + at / outputs]
        }),
        bias: Matrix::new(bias.storage.repeat(4), 4 * outputs),
    })
}

pub struct Decoder {
    /// The random frequencies that positions are encoded with, for x and for y.
    frequencies: Matrix,
    /// The positions of the tokens in each size of window that has been used lately.
    positions: Mutex<FxHashMap<[usize; 2], Matrix>>,
    output_tokens: Vec<f32>,
    /// What is added for a point outside, a point inside, and a box's two corners.
    labels: Matrix,
    no_point: Matrix,
    blocks: [TwoWayBlock; 2],
    last: (Attention, Norm),
    upscale: [Linear; 2],
    upscale_norm: Norm,
    masks: Vec<Head>,
    quality: Head,
}

impl Decoder {
    pub(super) fn new(all: &Weights<'_>) -> Option<Self> {
        let (prompt, weights) = (all.at("prompt_encoder"), all.at("mask_decoder"));
        let (transformer, mut output_tokens) = (weights.at("transformer"), Vec::new());
        for (name, rows) in [("obj_score_token", 1), ("iou_token", 1), ("mask_tokens", MASKS)] {
            output_tokens.extend_from_slice(&weights.at(name).matrix("weight", rows, WIDTH)?.storage);
        }
        let block = |index| TwoWayBlock::new(&transformer.at("layers").at(index));
        let mask = |index| Head::new(&weights.at("output_hypernetworks_mlps").at(index), 32);
        Some(Self {
            frequencies: prompt.matrix("shared_embedding.positional_embedding", 2, WIDTH / 2)?,
            positions: Mutex::default(),
            output_tokens,
            labels: prompt.matrix("point_embed.weight", 4, WIDTH)?,
            no_point: prompt.matrix("not_a_point_embed.weight", 1, WIDTH)?,
            blocks: [block(0)?, block(1)?],
            last: (
                attention(&transformer.at("final_attn_token_to_image"), WIDTH / 2)?,
                norm(&transformer, "layer_norm_final_attn")?,
            ),
            upscale: [
                upscaling(&weights.at("upscale_conv1"), WIDTH, 64)?,
                upscaling(&weights.at("upscale_conv2"), 64, 32)?,
            ],
            upscale_norm: Norm::new(&weights.at("upscale_layer_norm"), 64, 1e-6)?,
            masks: (0..MASKS).map(mask).collect::<Option<_>>()?,
            quality: Head::new(&weights.at("iou_prediction_head"), MASKS)?,
        })
    }

    /// The encoding of a place, in tokens from a window's corner.
    fn position(&self, at: [f32; 2], window: [usize; 2]) -> impl Iterator<Item = f32> {
        let [x, y] = [0, 1].map(|axis| 2.0 * (at[axis] - (window[axis] / 2) as f32) / TRAINED_SIDE as f32);
        let each = self.frequencies.row(0).iter().zip(self.frequencies.row(1));
        let angles = each.map(move |(across, down)| TAU * (x * across + y * down));
        angles.clone().map(f32::sin).chain(angles.map(f32::cos))
    }

    fn positions(&self, window @ [width, height]: [usize; 2]) -> Matrix {
        let mut kept = self.positions.lock();
        if kept.len() == WINDOWS_KEPT {
            kept.retain(|size, _| *size == window);
        }
        let centres = (0..width * height).map(|at| [at % width, at / width].map(|at| at as f32 + 0.5));
        let encoded = || Matrix::new(centres.flat_map(|at| self.position(at, window)).collect(), WIDTH);
        kept.entry(window).or_insert_with(encoded).clone()
    }

    fn tokens(&self, prompts: &[Prompt], window: [usize; 2]) -> Matrix {
        let mut tokens = Vec::new();
        for prompt in prompts {
            tokens.extend_from_slice(&self.output_tokens);
            let labelled = match *prompt {
                Prompt::Point(at) => vec![(at, 1)],
                Prompt::Box([from, to]) => vec![(from, 2), (to, 3)],
            };
            for (at, label) in labelled {
                tokens.extend(
                    self.position(at, window)
                        .zip(self.labels.row(label))
                        .map(|(a, b)| a + b),
                );
            }
            tokens.extend_from_slice(&self.no_point.storage);
        }
        Matrix::new(tokens, WIDTH)
    }
}

/// What is to be outlined, in tokens from the corner of the grid or of a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prompt {
    Point([f32; 2]),
    Box([[f32; 2]; 2]),
}

impl Prompt {
    /// A point may mean a part, a thing or a group, and gets a mask for each. A box means one thing.
    fn masks(self) -> Range<usize> {
        match self {
            Self::Point(_) => 1..MASKS,
            Self::Box(_) => 0..1,
        }
    }
}

/// The decoder on prompts that are all points or all boxes.
pub struct Decode<T> {
    pub network: Arc<Network>,
    /// A row for each of some tokens, with all the parts of its features.
    pub features: Table<T>,
    pub window: [usize; 2],
    /// The row of `features` for each token of each prompt's window.
    pub rows: Vec<u32>,
    pub prompts: Vec<Prompt>,
}

/// One mask of one prompt.
pub struct Decoded {
    /// Four each way for each token of the window, in reading order. They are positive inside.
    pub logits: Vec<f32>,
    /// The network's own estimate of the mask's intersection over union.
    pub quality: f32,
    /// The token that the mask was made from.
    pub token: Vec<f32>,
}

impl<T: Float> Program for Decode<T> {
    fn record<B: Backend>(&self, backend: &mut B) -> Result<Vec<Tensor<B::Storage>>> {
        let (decoder, batch, window) = (&self.network.decoder, self.prompts.len(), self.window);
        let windows_of = |backend: &mut B, part| backend.look_up(&self.features, &self.rows, part);
        let tokens = backend.input(&decoder.tokens(&self.prompts, window))?;
        let mut prompt = Sequences {
            windows: Windows::of_batch(tokens.rows / batch, batch),
            values: tokens.clone(),
            positions: tokens,
        };
        let mut picture = Sequences {
            values: windows_of(backend, EMBEDDING)?,
            positions: backend.constant(&decoder.positions(window))?,
            windows: Windows::of_batch(window[0] * window[1], batch),
        };
        for (index, block) in decoder.blocks.iter().enumerate() {
            block.forward(backend, [&mut prompt, &mut picture], index == 0)?;
        }
        prompt.values = prompt.attending(backend, &decoder.last, Some(&picture))?;

        let mut x = windows_of(backend, MIDDLE)?;
        x = backend.linear(&picture.values, &decoder.upscale[0], Some(&x), Activation::None)?;
        x = backend.norm(&x.reshaped(64), &decoder.upscale_norm, Activation::Gelu)?;
        let fine = windows_of(backend, FINE)?.reshaped(4 * 32);
        x = backend
            .linear(&x, &decoder.upscale[1], Some(&fine), Activation::Gelu)?
            .reshaped(32);
        let [qualities, _] = decoder.quality.forward(backend, &prompt, QUALITY_TOKEN)?;
        let mut outputs = vec![qualities];
        for mask in self.prompts[0].masks() {
            let [filters, tokens] = decoder.masks[mask].forward(backend, &prompt, FIRST_MASK_TOKEN + mask)?;
            outputs.extend([backend.dot(&x, &filters)?, tokens]);
        }
        Ok(outputs)
    }
}

impl Decoded {
    /// The masks of the prompt with this index, from the outputs of a [`Decode`].
    pub fn of(outputs: &[Matrix], index: usize, prompt: Prompt, [width, height]: [usize; 2]) -> Vec<Self> {
        let decoded = |(mask, pair): (usize, &[Matrix])| {
            let mut logits = vec![0.0; 16 * width * height];
            let by_token = &pair[0].storage[index * logits.len()..][..logits.len()];
            for (at, &logit) in by_token.iter().enumerate() {
                let (token, [across, down]) = (at / 16, place_of_part(at % 16));
                logits[(token / width * 4 + down) * 4 * width + token % width * 4 + across] = logit;
            }
            Self {
                logits,
                quality: 1.0 / (1.0 + (-outputs[0].row(index)[mask]).exp()),
                token: pair[1].row(index).to_vec(),
            }
        };
        prompt.masks().zip(outputs[1..].chunks_exact(2)).map(decoded).collect()
    }
}
