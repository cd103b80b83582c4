//! Arrays and paths on their way in, and images on their way out.

use std::path::PathBuf;

use matchlight_core::formats::{Element, Number, Wanted};
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Image, Result};
use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::project::{Frame, Source, first_as_named, frames_of};
use matchlight_engine::steps::Picture;
use numpy::ndarray::{ArrayView4, ArrayView5, ArrayViewMut4, Axis, s};
use numpy::{PyArray1, PyReadonlyArray5};
use pyo3::prelude::*;

use crate::call::{Notes, check_stopped};

/// What results call pictures that are no files.
pub const ARRAY: &str = "array";

#[derive(FromPyObject)]
pub enum Given<'py> {
    /// The samples' bytes by frame, row, column and channel, their type as in `<u2`, and whether there is alpha.
    Array(PyReadonlyArray5<'py, u8>, String, bool),
    Files(Vec<PathBuf>),
}

impl Given<'_> {
    /// The same, for use without the GIL.
    pub fn view(&self) -> Input<'_> {
        match self {
            Self::Array(bytes, element, has_alpha) => Input::Array(Array {
                bytes: bytes.as_array(),
                element,
                has_alpha: *has_alpha,
            }),
            Self::Files(paths) => Input::Files(paths),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Array(Array<'a>),
    Files(&'a [PathBuf]),
}

#[derive(Clone, Copy)]
pub struct Array<'a> {
    bytes: ArrayView5<'a, u8>,
    element: &'a str,
    has_alpha: bool,
}

impl Array<'_> {
    fn element(&self) -> Option<Element> {
        let number = match self.element.as_bytes().get(1)? {
            b'b' | b'u' => Number::Unsigned,
            b'i' => Number::Signed,
            b'f' => Number::Float,
            _ => return None,
        };
        Element::new(number, self.bytes.len_of(Axis(4)), self.element.starts_with('>'))
    }

    /// Copies each frame, and converts it as a `.npy` file's would be.
    fn pages(&self, wanted: &Wanted, notes: &mut Notes) -> Result<Vec<Image>> {
        let element = self.element().ok_or_else(|| {
            Error::input(format!(
                "an array of `{}` is no image. Convert it to float32 or float64.",
                self.element
            ))
        })?;
        let (_, height, width, channels, _) = self.bytes.dim();
        let chosen = wanted.among(channels as u32)?;
        notes.extend(wanted.note(channels as u32));
        let layout = Layout::new(width as u64, height as u64, chosen.len() as u64, element.container())?;
        let ends_in_alpha = self.has_alpha && chosen.last() == Some(&(channels as u32 - 1));
        let page = |bytes| {
            check_stopped()?;
            Ok(element
                .convert(copy(&bytes, &chosen, layout)?)?
                .with_alpha(ends_in_alpha))
        };
        self.bytes.outer_iter().map(page).collect()
    }
}

/// `from` has rows, columns, channels and bytes, at any strides.
fn copy(from: &ArrayView4<'_, u8>, chosen: &[u32], layout: Layout) -> Result<Image> {
    let (height, width, channels, bytes) = from.dim();
    let has_all = chosen.iter().copied().eq(0..channels as u32);
    if let Some(whole) = from.as_slice().filter(|_| has_all) {
        return Image::from_bytes(layout, whole);
    }
    let mut image = Image::zeroed(layout)?;
    let mut to = ArrayViewMut4::from_shape((height, width, chosen.len(), bytes), image.bytes_mut())
        .expect("the layout was made for this shape");
    for (from, mut to) in from.outer_iter().zip(to.outer_iter_mut()) {
        if has_all && from.is_standard_layout() {
            to.assign(&from);
            continue;
        }
        // The innermost loop is fast only if it runs along the row.
        for (index, &channel) in chosen.iter().enumerate() {
            for byte in 0..bytes {
                to.slice_mut(s![.., index, byte])
                    .assign(&from.slice(s![.., channel as usize, byte]));
            }
        }
    }
    Ok(image)
}

/// The pictures that a recipe is run on.
pub struct Scenes {
    pub sources: Vec<Source>,
    pub frames: Vec<Frame>,
    /// The one that boxes are drawn in.
    pub first: Frame,
}

impl Scenes {
    /// The recipe with these in place of its own pictures.
    pub fn in_recipe(&self, recipe: &Recipe) -> Recipe {
        recipe.for_pictures(self.sources.iter().cloned())
    }
}

fn no_pictures() -> Error {
    Error::input("there are no pictures. Give at least one.")
}

impl Input<'_> {
    pub fn scenes(self, reading: &Reading, notes: &mut Notes) -> Result<Scenes> {
        let (sources, frames, paths): (Vec<_>, Vec<_>, _) = match self {
            Self::Files([]) => return Err(no_pictures()),
            Self::Files(paths) => (
                paths.iter().map(Source::path).collect(),
                frames_of(paths, reading.depth)?,
                paths,
            ),
            Self::Array(array) => {
                notes.extend(
                    reading
                        .depth
                        .map(|_| "an array has no depths, so `depth` has no effect.".into()),
                );
                let page = |pixels| Source::Pasted {
                    name: ARRAY.into(),
                    pixels,
                };
                let pages: Vec<_> = array.pages(&reading.wanted(), notes)?.into_iter().map(page).collect();
                (pages.clone(), Frame::pasted_pages(pages).collect(), &[][..])
            }
        };
        frames.first().ok_or_else(no_pictures)?;
        Ok(Scenes {
            first: first_as_named(paths, &frames).clone(),
            sources,
            frames,
        })
    }

    /// A template, a mask or any other one picture, which an error calls `name`.
    pub fn picture(self, name: &str, wanted: &Wanted, notes: &mut Notes) -> Result<Picture> {
        let several = |count| Error::input(format!("the {name} has {count} frames. Give one picture."));
        match self {
            Self::Files([path]) => Ok(Picture::file(path, 0)),
            Self::Files(paths) => Err(several(paths.len())),
            Self::Array(array) => match array.bytes.len_of(Axis(0)) {
                1 => Ok(Picture::embedded(
                    array.pages(wanted, notes).map_err(|error| error.about(name))?.remove(0),
                )),
                count => Err(several(count)),
            },
        }
    }
}

/// An image's memory, which NumPy takes over, with its type and its height, width and channels.
pub type Output<'py> = (Bound<'py, PyArray1<u64>>, &'static str, (u32, u32, u32));

pub fn output(py: Python<'_>, image: Image) -> Output<'_> {
    let Layout {
        width,
        height,
        channels,
        sample,
        ..
    } = image.layout();
    (
        PyArray1::from_vec(py, image.into_words()),
        sample.into(),
        (height, width, channels),
    )
}

pub fn outputs(py: Python<'_>, images: Vec<Image>) -> Vec<Output<'_>> {
    images.into_iter().map(|image| output(py, image)).collect()
}
