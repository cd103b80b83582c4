//! Lets a picture that has examples of its own go by those alone, as when each shows another kind of pill.

use std::rc::Rc;

use matchlight_core::Result;
use matchlight_core::formats::Fingerprint;
use matchlight_core::objects::{Doubt, Objects};
use matchlight_gpu::GpuImage;

use super::{MatchStep, picture_behind};
use crate::steps::Picture;
use crate::{Builder, Input, Inputs, Operation, Run};

fn show_the_same(a: &Picture, b: &Picture) -> bool {
    let paths = a.source.as_path().zip(b.source.as_path());
    a == b
        || (a.page == b.page && paths.is_some_and(|(a, b)| Fingerprint::of(a).is_some_and(|content| content.is_of(b))))
}

impl MatchStep {
    pub fn goes_by_own_examples(&self) -> bool {
        self.own_examples && self.settings.has_model()
    }

    /// The step with only this scene's examples and corrections, unless it has none of the examples.
    pub(super) fn for_scene(&self, builder: &Builder<'_>, scene: &Input<GpuImage>) -> Option<Self> {
        let picture = picture_behind(scene).filter(|_| self.goes_by_own_examples())?;
        let is_own = |template: &&String| {
            picture_behind(&builder.pinned_image(template)).is_some_and(|source| show_the_same(source, picture))
        };
        self.templates.iter().find(is_own)?;
        let mut step = self.clone();
        step.corrections.retain(|corrected| corrected.is_of(picture));
        for template in self.templates.iter().filter(|template| !is_own(template)) {
            step.remove_part(template);
        }
        Some(step)
    }

    /// Gives objects that `own` has found the numbers that their kinds have in this step.
    pub(super) fn with_kinds_of(&self, builder: &Builder<'_>, own: &Self, objects: Input<Objects>) -> Input<Objects> {
        let [all, some] = [self, own].map(|step| builder.plan.recipe.kinds(step));
        let kind = |kind: usize| {
            let template = &own.templates[some.templates_of(kind).next()?];
            Some(all.of_template[self.templates.iter().position(|other| other == template)?])
        };
        builder.add(RenumberKinds {
            objects,
            kinds: (0..some.names.len()).filter_map(kind).collect(),
            count: all.names.len(),
        })
    }
}

#[derive(Clone, PartialEq)]
struct RenumberKinds {
    objects: Input<Objects>,
    /// The new number of each kind, among so many.
    kinds: Vec<usize>,
    count: usize,
}

impl Operation for RenumberKinds {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let mut objects = Rc::unwrap_or_clone(run.get(&self.objects)?);
        let Objects {
            matches,
            near_misses,
            rejected,
            filtered,
            doubts,
            ..
        } = &mut objects;
        for found in [matches, near_misses, rejected, filtered].into_iter().flatten() {
            found.template = self.kinds[found.template];
        }
        let mut renumbered = vec![Doubt::default(); self.count];
        for (old, &new) in self.kinds.iter().enumerate() {
            renumbered[new] = doubts.get(old).or(doubts.first()).copied().unwrap_or_default();
        }
        *doubts = renumbered;
        Ok(objects)
    }
}
