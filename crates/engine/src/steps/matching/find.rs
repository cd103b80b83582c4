//! Scores every place in a scene with templates.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::{Result, Threshold};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::{self, Extent, FindSettings, MatchPath, Scores, Template};

use super::Found;
use super::extent::{has_own_pixel_sizes, stated_pixel_size};
use crate::steps::MatchStep;
use crate::steps::crop::Crop;
use crate::steps::held::HeldTemplate;
use crate::steps::preprocessing::{Subject, is_preprocessing, preprocessed_like};
use crate::{Builder, Input, Inputs, Operation, Run, Value};

pub(super) fn by_templates(
    builder: &Builder<'_>,
    step: &MatchStep,
    scene: &Input<GpuImage>,
    settings: FindSettings,
) -> Found {
    let templates: Vec<_> = match builder.tracker().and_then(|tracker| tracker.renewed_template()) {
        Some(renewed) => vec![builder.add(HeldTemplate(renewed))],
        None => step
            .templates
            .iter()
            .map(|name| prepare(builder, step, scene, name))
            .collect(),
    };
    let first = templates[0].operation::<Prepare>();
    let scores_in = |scene| {
        builder.add(Find {
            scene,
            templates: templates.clone(),
            settings,
            // A plain sum grows with its template, so no threshold would hold at another size.
            magnifies: step.settings.method.is_normalised() && !step.settings.track && has_own_pixel_sizes(builder),
        })
    };
    let shares_a_threshold = step.settings.threshold == Threshold::Auto && !step.settings.track;
    let home = if shares_a_threshold {
        picture_of_last_box(builder, step)
    } else {
        None
    };
    Found {
        constants: templates.iter().map(Input::id).collect(),
        drawn_box: first.and_then(|first| Some(first.image.operation::<Crop>()?.rect)),
        first_template: templates.first().cloned(),
        scores: scores_in(scene.clone()),
        at_box: home
            .filter(|home| home != scene)
            .map(|home| (scores_in(home.clone()), home)),
    }
}

/// The picture in which the last box was drawn, as the match would get it.
fn picture_of_last_box(builder: &Builder<'_>, step: &MatchStep) -> Option<Input<GpuImage>> {
    let cut_from = |name: &String| Some(builder.pinned_image(name).operation::<Crop>()?.image.clone());
    let (picture, scene) = (
        step.templates.iter().rev().find_map(cut_from)?,
        builder.pinned_image(&step.input),
    );
    let source = |image: &Input<GpuImage>| image.node.main_line().last().map(|node| node.id);
    Some(if source(&picture) == source(&scene) {
        scene
    } else if step.clean_template && !is_preprocessing(&picture.node) {
        preprocessed_like(builder.plan.handle, &scene, &picture, Subject::Picture)
    } else {
        picture
    })
}

fn prepare(builder: &Builder<'_>, step: &MatchStep, scene: &Input<GpuImage>, name: &str) -> Input<Arc<Template>> {
    let mut image = builder.pinned_image(name);
    let is_cut_after_preprocessing = image.node.inputs.first().is_some_and(|from| is_preprocessing(from));
    if step.clean_template && !is_cut_after_preprocessing {
        image = preprocessed_like(builder.plan.handle, scene, &image, Subject::Template);
    }
    match (image.output_of::<HeldTemplate>(), step.mask_of(name)) {
        (Some(prepared), None) => prepared,
        (_, mask) => builder.add(Prepare {
            image,
            mask: mask.map(|mask| builder.pinned_image(mask)),
        }),
    }
}

/// Joins a template with its mask. The result keeps what one search works out about it for the next.
#[derive(Clone, PartialEq)]
struct Prepare {
    image: Input<GpuImage>,
    mask: Option<Input<GpuImage>>,
}

impl Operation for Prepare {
    type Output = Arc<Template>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image, &mut self.mask]
    }

    async fn run(&self, run: &mut Run) -> Result<Arc<Template>> {
        let (image, mask) = (run.get(&self.image)?, run.get_optional(self.mask.as_ref())?);
        Ok(Arc::new(Template::new(
            Rc::unwrap_or_clone(image),
            mask.map(Rc::unwrap_or_clone),
        )))
    }
}

impl Value for Arc<Template> {
    fn bytes(&self) -> u64 {
        Template::image(self).bytes()
    }

    fn image(&self) -> Option<&GpuImage> {
        Some(Template::image(self))
    }

    fn needs_range(&self) -> bool {
        false
    }
}

#[derive(Clone, PartialEq)]
struct Find {
    scene: Input<GpuImage>,
    templates: Vec<Input<Arc<Template>>>,
    settings: FindSettings,
    /// Templates are brought to the scene's pixel size, where both files state one.
    magnifies: bool,
}

impl Operation for Find {
    type Output = Scores;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scene, &mut self.templates]
    }

    async fn run(&self, run: &mut Run) -> Result<Scores> {
        let (scene, mut templates, mut notes) = (run.get(&self.scene)?, Vec::new(), Vec::new());
        let extent = Extent {
            pixel_size: stated_pixel_size(&self.scene).filter(|_| self.magnifies),
            ..Extent::whole(scene.layout())
        };
        for input in &self.templates {
            let mut template = Arc::clone(&*run.get(input)?);
            let times = extent.magnification(
                Template::image(&template).layout().size(),
                stated_pixel_size(input).as_ref(),
            )?;
            if let Some(note) = matching::magnified_note(times) {
                template = Arc::new(template.magnified(&mut run.job, times).await?);
                notes.push(note);
            }
            templates.push(template);
        }
        let templates: Vec<&Template> = templates.iter().map(Arc::as_ref).collect();
        let earlier = run.last_shown::<Scores>();
        let mut scores = matching::score(&mut run.job, &scene, &templates, &self.settings, earlier.as_deref()).await?;
        notes.dedup();
        scores.notes.append(&mut notes);
        describe(run, &scores);
        Ok(scores)
    }
}

pub(super) fn describe(run: &mut Run, scores: &Scores) {
    run.facts.path = Some(scores.path_name());
    run.facts.notes.clone_from(&scores.notes);
    run.note_disabled::<MatchPath>();
}

impl Value for Scores {
    fn bytes(&self) -> u64 {
        self.bytes()
    }

    fn image(&self) -> Option<&GpuImage> {
        Some(self.heatmap())
    }

    fn needs_range(&self) -> bool {
        !self.method.has_own_scale()
    }
}
