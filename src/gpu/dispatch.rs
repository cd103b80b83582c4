//! The description of one kernel launch.

use super::Buffer;
use crate::named::Named;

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

impl<T: Named> From<T> for Define {
    fn from(choice: T) -> Self {
        Self::Word(choice.name())
    }
}

/// A value that the shader reads as `p.name`.
pub trait Param: bytemuck::Pod {
    const WGSL: &'static str;
}

macro_rules! params {
    ($($rust:ty => $wgsl:literal),+) => {$(
        impl Param for $rust {
            const WGSL: &'static str = $wgsl;
        }
    )+};
}
params!(u32 => "u32", i32 => "i32", f32 => "f32", [u32; 2] => "vec2u", [i32; 2] => "vec2i", [f32; 2] => "vec2f");
params!([u32; 4] => "vec4u", [f32; 4] => "vec4f");

/// Everything that decides a pipeline's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shader: &'static str,
    pub defines: Vec<(&'static str, Define)>,
    pub params: Vec<(&'static str, &'static str)>,
}

#[derive(Clone)]
#[must_use]
pub struct Dispatch {
    pub(super) label: &'static str,
    pub(super) variant: Variant,
    pub(super) uniforms: Vec<u8>,
    pub(super) buffers: Vec<(&'static str, Buffer)>,
    pub(super) groups: [u32; 3],
    pub(super) work: f64,
}

impl Dispatch {
    /// `label` names the pass in timings; `shader` is a path under `shaders/`.
    pub fn new(label: &'static str, shader: &'static str) -> Self {
        let variant = Variant { shader, defines: Vec::new(), params: Vec::new() };
        // A long launch is cut up, so shaders add `p.first_group` to their workgroup's id.
        Self { label, variant, uniforms: Vec::new(), buffers: Vec::new(), groups: [1; 3], work: 0.0 }
            .param("first_group", [0_u32; 2])
    }

    pub fn define(mut self, name: &'static str, value: impl Into<Define>) -> Self {
        self.variant.defines.push((name, value.into()));
        self
    }

    pub fn param<T: Param>(mut self, name: &'static str, value: T) -> Self {
        self.variant.params.push((name, T::WGSL));
        self.uniforms.resize(self.uniforms.len().next_multiple_of(size_of::<T>()), 0);
        self.uniforms.extend_from_slice(bytemuck::bytes_of(&value));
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
