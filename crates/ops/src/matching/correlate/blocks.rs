//! Cuts a match into blocks of scores and pieces of template, so that every buffer fits a binding.

use matchlight_core::Rect;
use matchlight_gpu::{Buffer, Dispatch, GpuImage};

use super::planes::Planes;
use crate::matching::prepare::Product;

/// A rectangle of scores within one chunk of the map.
#[derive(Clone)]
pub struct Block {
    pub rect: Rect,
    pub scores: Buffer,
    /// The index of its first score, and the step to the next row.
    pub start: u32,
    pub pitch: u32,
}

impl Product for Block {
    fn bytes(&self) -> u64 {
        self.scores.bytes()
    }
}

impl Block {
    /// The part of the scene that this piece of the template meets at the block's positions.
    pub fn scene_under(&self, piece: Rect) -> Rect {
        let Rect { x, y, width, height } = self.rect;
        Rect::new(
            x + piece.x,
            y + piece.y,
            width + piece.width - 1,
            height + piece.height - 1,
        )
    }

    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        dispatch
            .param("block", self.rect.size())
            .param("score_start", self.start)
            .param("score_pitch", self.pitch)
            .bind("scores", &self.scores)
    }
}

pub fn blocks(map: &GpuImage, size: [u32; 2]) -> impl Iterator<Item = Block> {
    map.chunks().iter().flat_map(move |chunk| {
        Rect::new(0, chunk.rows.start, map.layout().width, chunk.rows.len() as u32)
            .tiles(size)
            .map(move |rect| Block {
                rect,
                scores: chunk.buffer.clone(),
                start: (rect.y - chunk.rows.start) * map.pitch() + rect.x,
                pitch: map.pitch(),
            })
    })
}

/// The pixels in one staged plane of the scene under a block.
pub fn staged_area(block: [u32; 2], piece: [u32; 2]) -> u64 {
    Planes::padded_area([block[0] + piece[0] - 1, block[1] + piece[1] - 1])
}
