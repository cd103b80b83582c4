//! What a job records.

use std::ops::Range;
use std::slice;
use std::sync::{Arc, OnceLock};

use matchlight_core::{Error, Rect, Result};

use super::dispatch::Param;
use super::interface::Interface;
use super::kernels::PendingKernel;
use super::slot::Slot;

/// What a launch has in common with its repeats and its parts.
pub struct Call {
    pub label: &'static str,
    pub shader: &'static str,
    pub kernel: PendingKernel,
    pub params: Vec<(&'static str, Param)>,
    /// The name of each of the launch's buffers.
    pub names: Vec<&'static str>,
    pub arguments: OnceLock<Arguments>,
}

/// A call's parameters and buffers, as its kernel declares them.
pub struct Arguments {
    pub params: Vec<u8>,
    /// For each storage variable, its place among the launch's buffers.
    pub places: Vec<usize>,
}

#[derive(Clone)]
pub struct Launch {
    pub call: Arc<Call>,
    pub buffers: Vec<Arc<Slot>>,
    /// A long launch is cut up, so shaders add `p.first_group` to their workgroup's id.
    pub groups: Rect,
    pub layers: u32,
    pub work_per_group: f64,
}

impl Launch {
    pub fn work(&self) -> f64 {
        self.work_per_group * self.groups.area() as f64
    }
}

impl Call {
    /// Names are looked up only the first time.
    pub fn arguments(&self, interface: &Interface) -> Result<&Arguments> {
        if let Some(known) = self.arguments.get() {
            return Ok(known);
        }
        let places = interface.storage.iter().map(|variable| {
            let place = self.names.iter().position(|name| *name == variable.name);
            place.ok_or_else(|| self.lacks(&variable.name))
        });
        let arguments = Arguments {
            params: interface.params(&self.params).map_err(|name| self.lacks(name))?,
            places: places.collect::<Result<_>>()?,
        };
        Ok(self.arguments.get_or_init(|| arguments))
    }

    fn lacks(&self, name: &str) -> Error {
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

    pub fn buffers(&self) -> impl Iterator<Item = &Arc<Slot>> {
        let (first, second) = match self {
            Self::Launch(launch) => (&launch.buffers[..], None),
            Self::Clear { buffer, .. } | Self::Read { from: buffer, .. } => (slice::from_ref(buffer), None),
            Self::Copy { from, to, .. } => (slice::from_ref(from), Some(to)),
            Self::CopyToTexture(rows) | Self::CopyFromTexture(rows) => (slice::from_ref(&rows.buffer), None),
        };
        first.iter().chain(second)
    }
}
