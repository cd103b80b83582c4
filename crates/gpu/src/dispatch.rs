//! The description of one kernel launch.

use matchlight_core::SampleType;
use wgpu::naga::ScalarKind;

use super::Buffer;

/// A value that is fixed when the shader is assembled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(untagged)]
pub enum Define {
    Flag(bool),
    Number(u32),
    Numbers(Vec<u32>),
    Word(&'static str),
    Code(String),
}

macro_rules! defines {
    ($($rust:ty => $variant:ident),+) => {$(
        impl From<$rust> for Define {
            fn from(value: $rust) -> Self {
                Self::$variant(value)
            }
        }
    )+};
}
defines!(bool => Flag, u32 => Number, Vec<u32> => Numbers, &'static str => Word, String => Code);

impl From<SampleType> for Define {
    fn from(sample: SampleType) -> Self {
        Self::Word(sample.into())
    }
}

/// A value for a field of the shader's `Params`: a scalar, or a vector of up to four lanes.
#[derive(Clone, Copy)]
pub struct Param {
    pub(super) kind: ScalarKind,
    pub(super) lanes: usize,
    words: [u32; 4],
}

impl Param {
    pub(super) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words[..self.lanes])
    }
}

macro_rules! params {
    ($($rust:ty => $kind:ident),+) => {$(
        impl<const LANES: usize> From<[$rust; LANES]> for Param {
            fn from(vector: [$rust; LANES]) -> Self {
                let mut words = [0; 4];
                words[..LANES].copy_from_slice(bytemuck::cast_slice(&vector));
                Self { kind: ScalarKind::$kind, lanes: LANES, words }
            }
        }

        impl From<$rust> for Param {
            fn from(scalar: $rust) -> Self {
                [scalar].into()
            }
        }
    )+};
}
params!(u32 => Uint, i32 => Sint, f32 => Float);

/// A uniform buffer cannot hold a `bool`, so a flag is a u32.
impl From<bool> for Param {
    fn from(flag: bool) -> Self {
        u32::from(flag).into()
    }
}

/// Everything that decides a pipeline's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shader: &'static str,
    pub defines: Vec<(&'static str, Define)>,
}

#[derive(Clone)]
#[must_use]
pub struct Dispatch {
    pub(super) label: &'static str,
    pub(super) variant: Variant,
    pub(super) params: Vec<(&'static str, Param)>,
    pub(super) buffers: Vec<(&'static str, Buffer)>,
    pub(super) groups: [u32; 3],
    pub(super) work: f64,
}

impl Dispatch {
    /// `label` names the pass in timings; `shader` is a path under `shaders/`.
    pub fn new(label: &'static str, shader: &'static str) -> Self {
        let variant = Variant {
            shader,
            defines: Vec::with_capacity(12),
        };
        Self {
            label,
            variant,
            params: Vec::with_capacity(20),
            buffers: Vec::with_capacity(8),
            groups: [1; 3],
            work: 0.0,
        }
    }

    pub fn define(mut self, name: &'static str, value: impl Into<Define>) -> Self {
        self.variant.defines.push((name, value.into()));
        self
    }

    /// Supplies the field of this name in the shader's `Params`, if this variant declares it.
    pub fn param(mut self, name: &'static str, value: impl Into<Param>) -> Self {
        self.params.push((name, value.into()));
        self
    }

    /// Supplies the shader's storage variable of this name, if this variant declares it.
    pub fn bind(mut self, name: &'static str, buffer: &Buffer) -> Self {
        self.buffers.push((name, buffer.clone()));
        self
    }

    pub fn bind_optional(self, name: &'static str, buffer: Option<&Buffer>) -> Self {
        match buffer {
            Some(buffer) => self.bind(name, buffer),
            None => self,
        }
    }

    /// Launches enough workgroups, each covering `per_group` items, to cover `items`.
    pub fn cover(mut self, items: [u32; 2], per_group: [u32; 2]) -> Self {
        self.groups[0] = items[0].div_ceil(per_group[0]);
        self.groups[1] = items[1].div_ceil(per_group[1]);
        self
    }

    /// Repeats the launch along z.
    pub fn layers(mut self, layers: u32) -> Self {
        self.groups[2] = layers;
        self
    }

    /// A rough count of simple operations in the whole launch, by which it is paced.
    pub fn work(mut self, operations: u64) -> Self {
        self.work = operations as f64;
        self
    }
}
