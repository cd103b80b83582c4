//! Makes one picture of many frames, on the host.

use futures::{StreamExt, stream};
use matchlight_core::background::in_background;
use matchlight_core::formats::{About, FileVersion, Page, Wanted};
use matchlight_core::{Error, Rect, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::projection::{self, Accumulator, Projection};
use serde::{Deserialize, Serialize};

use crate::decoding::DecodedFrame;
use crate::operation::Role;
use crate::project::recipe::{Reading, Recipe};
use crate::project::{Collection, Frame};
use crate::steps::StepKind;
use crate::{Builder, Input, Inputs, Operation, Plan, Run, StepNodes, Value};

/// A median of more than this is made in bands of rows, each of which reads the frames again.
const MEDIAN_BYTES: usize = 1 << 30;
const FRAMES_AHEAD: usize = 4;

/// The projection of all the recipe's pictures, as they are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectionStep {
    #[serde(default)]
    pub op: Projection,
}

impl StepKind for ProjectionStep {
    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        let projected = builder.add(Project {
            frames: frames_of_recipe(builder),
            channels: builder.plan.recipe.reading.wanted(),
            op: self.op,
        });
        Ok(builder.add(Upload(projected)).into())
    }

    fn takes_other_frames(&self) -> bool {
        true
    }
}

/// All the frames of the recipe's pictures, or of its scene if it has none.
pub(super) fn frames_of_recipe(builder: &Builder<'_>) -> Input<Vec<Frame>> {
    let Plan { recipe, versions, .. } = builder.plan;
    let pictures = if recipe.pictures.is_empty() {
        recipe.sources().into_iter().collect()
    } else {
        recipe.pictures.clone()
    };
    let versions = pictures.paths().flat_map(|source| versions.of_all_in(source)).collect();
    builder.add(ListFrames {
        pictures,
        depth: recipe.reading.depth,
        versions,
    })
}

#[derive(Clone, PartialEq)]
struct ListFrames {
    pictures: Collection,
    depth: Option<u32>,
    /// The versions of the pictures' files, so that a change to one makes another node.
    versions: Vec<FileVersion>,
}

impl Operation for ListFrames {
    type Output = Vec<Frame>;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<Vec<Frame>> {
        let reading = Reading {
            depth: self.depth,
            ..Reading::default()
        };
        let recipe = Recipe {
            pictures: self.pictures.clone(),
            reading,
            ..Recipe::default()
        };
        in_background(move || recipe.own_frames()).await
    }
}

/// Frames that the caller has listed.
#[derive(Clone, PartialEq)]
pub struct GivenFrames(pub Vec<Frame>);

impl Operation for GivenFrames {
    type Output = Vec<Frame>;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<Vec<Frame>> {
        Ok(self.0.clone())
    }
}

impl Value for Vec<Frame> {}

#[derive(Clone, PartialEq)]
pub struct Project {
    pub frames: Input<Vec<Frame>>,
    pub channels: Wanted,
    pub op: Projection,
}

pub struct Projected {
    pub page: Page,
    /// The errors of the frames that could not be read, which are left out.
    pub errors: Vec<Error>,
    frames: usize,
    op: Projection,
}

impl Value for Projected {
    fn bytes(&self) -> u64 {
        self.page.image.layout().bytes() as u64
    }
}

impl Operation for Project {
    type Output = Projected;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.frames]
    }

    async fn run(&self, run: &mut Run) -> Result<Projected> {
        let frames = run.get(&self.frames)?;
        let (page, errors) = project_within(MEDIAN_BYTES, &frames, &self.channels, self.op).await?;
        Ok(Projected {
            page,
            errors,
            frames: frames.len(),
            op: self.op,
        })
    }
}

#[derive(Clone, PartialEq)]
struct Upload(Input<Projected>);

impl Operation for Upload {
    type Output = GpuImage;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.0]
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let projected = run.get(&self.0)?;
        let Projected {
            page,
            errors,
            frames,
            op,
        } = &*projected;
        let image = DecodedFrame::of(page.clone()).upload(run).await?;
        if let Some(first) = errors.first() {
            run.facts.notes.push(format!(
                "{} of {frames} frames are left out of the {op}: {first}",
                errors.len()
            ));
        }
        Ok(image)
    }
}

async fn project_within(bytes: usize, frames: &[Frame], wanted: &Wanted, op: Projection) -> Result<(Page, Vec<Error>)> {
    let read = |frame: &Frame| {
        let (frame, wanted) = (frame.clone(), wanted.clone());
        in_background(move || frame.read(&wanted))
    };
    let mut first = Err(Error::input(
        "there are no frames to project. Open a stack or a folder.",
    ));
    for (index, frame) in frames.iter().enumerate() {
        match read(frame).await {
            Err(_) if index > 0 => {}
            outcome => first = outcome,
        }
        if first.is_ok() {
            break;
        }
    }
    let Page { image, about } = first?;
    let layout = image.layout();
    let rows = if op == Projection::Median {
        bytes / (frames.len() * layout.row_bytes())
    } else {
        usize::MAX
    };
    let (mut values, mut errors) = (Vec::new(), Vec::new());
    for band in layout
        .bounds()
        .tiles([layout.width, rows.clamp(1, layout.height as usize) as u32])
    {
        errors.clear();
        let mut sums = Accumulator::new(op);
        let mut pages = stream::iter(frames)
            .map(read)
            .buffered(FRAMES_AHEAD)
            .zip(stream::iter(frames));
        while let Some((page, frame)) = pages.next().await {
            match page.map(|page| page.image) {
                Ok(image) if image.layout() == layout => sums = with(sums, image, band).await?,
                Ok(image) => {
                    let (name, unlike) = (frame.name(), image.layout());
                    return Err(Error::input(format!(
                        "{name} is {unlike}, but the first frame is {layout}. Project frames that are alike."
                    )));
                }
                Err(error) => errors.push(error),
            }
        }
        values.extend(in_background(move || Ok(sums.finish())).await?);
    }
    let image = in_background(move || projection::image(op.layout(layout), values)).await?;
    Ok((
        Page {
            image,
            about: About { time: None, ..about },
        },
        errors,
    ))
}

async fn with(mut sums: Accumulator, frame: matchlight_core::Image, band: Rect) -> Result<Accumulator> {
    in_background(move || {
        sums.add(if band == frame.layout().bounds() {
            frame
        } else {
            frame.crop(band)?
        });
        Ok(sums)
    })
    .await
}

#[cfg(test)]
mod tests {
    use matchlight_core::Image;

    use super::*;

    #[test]
    fn a_median_in_bands_is_that_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = || Image::new(5, 7, 2, &[0; 70].map(|_| random.u16(..))).unwrap();
        let frames = [0; 6].map(|_| Frame::pasted("noise", noise()));
        let within = |bytes| pollster::block_on(project_within(bytes, &frames, &Wanted::Usual, Projection::Median));
        assert_eq!(within(250).unwrap().0.image, within(MEDIAN_BYTES).unwrap().0.image);
    }
}
