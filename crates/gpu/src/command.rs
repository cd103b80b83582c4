//! What a job records.

use std::ops::Range;
use std::sync::Arc;

use matchlight_core::{Error, Rect};

use super::dispatch::Param;
use super::kernels::PendingKernel;
use super::slot::Slot;

#[derive(Clone)]
pub struct Launch {
    pub label: &'static str,
    pub shader: &'static str,
    pub kernel: PendingKernel,
    pub params: Vec<(&'static str, Param)>,
    pub buffers: Vec<(&'static str, Arc<Slot>)>,
    /// A long launch is cut up, so shaders add `p.first_group` to their workgroup's id.
    pub groups: Rect,
    pub layers: u32,
    pub work_per_group: f64,
}

impl Launch {
    pub fn work(&self) -> f64 {
        self.work_per_group * self.groups.area() as f64
    }

    pub fn lacks(&self, name: &str) -> Error {
        let label = self.label;
        Error::gpu(format!(
            "the pass `{label}` was given no `{name}` of the type that it declares. Please report this."
        ))
    }
}

/// Rows of a texture, and a buffer that holds them `pitch` bytes apart.
pub struct TextureRows {
    pub buffer: Arc<Slot>,
    pub pitch: u32,
    pub texture: wgpu::Texture,
    pub rows: Range<u32>,
}

impl TextureRows {
    pub fn in_buffer<'a>(&self, buffer: &'a wgpu::Buffer) -> wgpu::TexelCopyBufferInfo<'a> {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(self.pitch),
            rows_per_image: None,
        };
        wgpu::TexelCopyBufferInfo { buffer, layout }
    }

    pub fn in_texture(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        let origin = wgpu::Origin3d {
            x: 0,
            y: self.rows.start,
            z: 0,
        };
        wgpu::TexelCopyTextureInfo {
            origin,
            ..self.texture.as_image_copy()
        }
    }

    pub fn size(&self) -> wgpu::Extent3d {
        wgpu::Extent3d {
            height: self.rows.len() as u32,
            ..self.texture.size()
        }
    }
}

pub enum Command {
    Launch(Launch),
    Clear {
        buffer: Arc<Slot>,
        bytes: u64,
    },
    Copy {
        from: Arc<Slot>,
        from_offset: u64,
        to: Arc<Slot>,
        to_offset: u64,
        bytes: u64,
    },
    CopyToTexture(TextureRows),
    CopyFromTexture(TextureRows),
    Read {
        from: Arc<Slot>,
        offset: u64,
        bytes: u64,
    },
}

impl Command {
    pub fn launch(&self) -> Option<&Launch> {
        if let Self::Launch(launch) = self {
            Some(launch)
        } else {
            None
        }
    }

    pub fn is_read(&self) -> bool {
        matches!(self, Self::Read { .. })
    }

    pub fn buffers(&self) -> Vec<&Arc<Slot>> {
        match self {
            Self::Launch(launch) => launch.buffers.iter().map(|(_, slot)| slot).collect(),
            Self::Clear { buffer, .. } | Self::Read { from: buffer, .. } => vec![buffer],
            Self::Copy { from, to, .. } => vec![from, to],
            Self::CopyToTexture(rows) | Self::CopyFromTexture(rows) => vec![&rows.buffer],
        }
    }
}
