//! The pretrained network's features of a picture, and the outlines that they give another method's matches.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::background::in_background;
use matchlight_core::formats::FileVersion;
use matchlight_core::objects::Objects;
use matchlight_core::{Rect, Result, weights};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::Extent;
use matchlight_ops::matching::learn::Site;
use matchlight_ops::matching::objects::{self, Features, Resolution, Subject};
use matchlight_ops::network::{Network, NetworkPath};

use super::MatchStep;
use super::examples::{Example, Seen, Training};
use super::extent::extent_of;
use crate::operation::Role;
use crate::{Builder, Input, Inputs, Operation, Run, Value};

/// A box that is more times as wide or as narrow as a group's first starts another group.
const SAME_SIZE: f64 = 2.5;

/// Examples that are searched for at one resolution.
pub(super) struct Group {
    pub kind: usize,
    pub resolution: Input<Resolution>,
    pub members: Vec<Example>,
}

pub(super) struct Encoder<'a> {
    builder: &'a Builder<'a>,
    pub network: Input<Arc<Network>>,
    region: Option<Rect>,
    is_grey: bool,
}

impl<'a> Encoder<'a> {
    pub fn new(builder: &'a Builder<'a>, step: &MatchStep) -> Self {
        let path = weights::path();
        Self {
            builder,
            network: builder.add(OpenNetwork {
                version: builder.plan.versions.of(&path),
                path,
            }),
            region: step.settings.region,
            is_grey: step.settings.grey,
        }
    }

    /// `kinds` has the kind of each example. A file's size is not known yet, so it joins its kind's first group.
    pub fn groups(&self, examples: &[Example], kinds: &[usize]) -> Vec<Group> {
        let side = |site: Site| {
            if let Site::Box(rect) = site {
                Some((rect.area() as f64).sqrt())
            } else {
                None
            }
        };
        let mut groups = Vec::<Group>::new();
        for (example @ (picture, site), &kind) in examples.iter().zip(kinds) {
            let fits = |group: &&mut Group| {
                let sides = side(group.members[0].1).zip(side(*site));
                group.kind == kind && sides.is_none_or(|(a, b)| a.max(b) <= SAME_SIZE * a.min(b))
            };
            if let Some(group) = groups.iter_mut().find(fits) {
                group.members.push(example.clone());
                continue;
            }
            let zoom = if let Site::Box(rect) = site {
                Some(Resolution::zoom_for(rect.size()))
            } else {
                None
            };
            let extent = extent_of(self.builder, picture);
            groups.push(Group {
                kind,
                resolution: self.builder.add(ChooseResolution {
                    picture: picture.clone(),
                    extent,
                    zoom,
                }),
                members: vec![example.clone()],
            });
        }
        groups
    }

    pub fn of_scene(&self, scene: &Input<GpuImage>, resolution: &Input<Resolution>) -> Input<Arc<Features>> {
        self.encode(scene, resolution, Subject::Scene(self.region))
    }

    /// A box within the search region shares the scene's features.
    pub fn of_example(&self, (picture, site): &Example, resolution: &Input<Resolution>) -> Input<Arc<Features>> {
        let subject = match *site {
            Site::Box(rect) => Subject::Scene(self.region.filter(|region| region.intersection(rect) == Some(rect))),
            _ => Subject::Template,
        };
        self.encode(picture, resolution, subject)
    }

    fn encode(
        &self,
        picture: &Input<GpuImage>,
        resolution: &Input<Resolution>,
        subject: Subject,
    ) -> Input<Arc<Features>> {
        self.builder.add(Encode {
            picture: Seen::of(self.builder, picture),
            resolution: resolution.clone(),
            network: self.network.clone(),
            subject,
            is_grey: self.is_grey,
        })
    }
}

/// The matches of another method, each with an outline. Gives the nodes that serve for every frame too.
pub(super) fn outlined(training: &Training<'_>, objects: Input<Objects>) -> (Input<Objects>, Vec<crate::NodeId>) {
    let (encoder, examples) = (Encoder::new(training.builder, training.step), training.examples());
    let groups = encoder.groups(&examples, &vec![0; examples.len()]);
    let features = groups
        .iter()
        .map(|group| encoder.of_scene(training.scene, &group.resolution))
        .collect();
    let constants = groups
        .iter()
        .map(|group| group.resolution.id())
        .chain([encoder.network.id()]);
    (
        training.builder.add(OutlineMatches { objects, features }),
        constants.collect(),
    )
}

#[derive(Clone, PartialEq)]
struct OpenNetwork {
    path: PathBuf,
    version: FileVersion,
}

impl Operation for OpenNetwork {
    type Output = Arc<Network>;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, run: &mut Run) -> Result<Arc<Network>> {
        let path = self.path.clone();
        let network = in_background(move || Network::open(&path)).await?;
        run.facts.notes.extend(network.note.clone());
        Ok(network)
    }
}

impl Value for Arc<Network> {}

/// It does not know the box, so boxes of about one size give one node, and share their features.
#[derive(Clone, PartialEq)]
struct ChooseResolution {
    picture: Input<GpuImage>,
    extent: Input<Extent>,
    /// Without a box's zoom, the whole picture is the example.
    zoom: Option<f64>,
}

impl Operation for ChooseResolution {
    type Output = Resolution;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.picture, &mut self.extent]
    }

    async fn run(&self, run: &mut Run) -> Result<Resolution> {
        let size = run.get(&self.picture)?.layout().size();
        Ok(Resolution {
            zoom: self.zoom.unwrap_or_else(|| Resolution::zoom_for(size)),
            pixel_size: run.get(&self.extent)?.pixel_size.clone(),
        })
    }
}

impl Value for Resolution {}

#[derive(Clone, PartialEq)]
pub(super) struct Encode {
    picture: Seen,
    resolution: Input<Resolution>,
    network: Input<Arc<Network>>,
    subject: Subject,
    is_grey: bool,
}

impl Operation for Encode {
    type Output = Arc<Features>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.picture, &mut self.resolution, &mut self.network]
    }

    async fn run(&self, run: &mut Run) -> Result<Arc<Features>> {
        let (got, resolution, network) = (
            self.picture.get(run)?,
            run.get(&self.resolution)?,
            run.get(&self.network)?,
        );
        let features = Features::of(
            &mut run.job,
            &network,
            got.picture(),
            &resolution,
            self.subject,
            self.is_grey,
        )
        .await?;
        run.note_disabled::<NetworkPath>();
        Ok(Arc::new(features))
    }
}

impl Value for Arc<Features> {
    fn bytes(&self) -> u64 {
        Features::bytes(self)
    }
}

#[derive(Clone, PartialEq)]
struct OutlineMatches {
    objects: Input<Objects>,
    features: Vec<Input<Arc<Features>>>,
}

impl Operation for OutlineMatches {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects, &mut self.features]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let mut objects = Rc::unwrap_or_clone(run.get(&self.objects)?);
        if objects.is_done && objects.measurements.has_outlines() {
            return Ok(objects);
        }
        let features: Vec<_> = run
            .get_all(&self.features)?
            .into_iter()
            .map(Rc::unwrap_or_clone)
            .collect();
        run.facts.notes = objects::outline_matches(&mut run.job, &mut objects, &features).await?;
        Ok(objects)
    }
}
