//! A checked expression: scalar instructions, each with one type. No text of the user's is left in it.

use matchlight_core::SampleType;

/// The index of an instruction, standing for its value.
pub type Id = usize;

#[derive(Clone, Debug)]
pub enum Instruction {
    Literal(f64),
    /// `image` counts the images in use.
    Load {
        image: usize,
        channel: u32,
    },
    /// `x`, `y`, `width` or `height`, as an index.
    Geometry(usize),
    /// Saturates, and rounds ties to even.
    Cast(Id),
    /// Keeps the low bits.
    Wrap(Id),
    /// A function of `math/library.wgsl`, in the version for its first argument's type.
    Call(&'static str, Vec<Id>),
}

#[derive(Debug, Default)]
pub struct Program {
    pub instructions: Vec<(Instruction, SampleType)>,
    /// The caller's index of each image in use.
    pub images: Vec<usize>,
    /// One value a channel.
    pub result: Vec<Id>,
}

impl Program {
    pub fn push(&mut self, instruction: Instruction, sample: SampleType) -> Id {
        self.instructions.push((instruction, sample));
        self.instructions.len() - 1
    }

    pub fn type_of(&self, id: Id) -> SampleType {
        self.instructions[id].1
    }

    pub fn result_type(&self) -> SampleType {
        self.type_of(self.result[0])
    }
}
