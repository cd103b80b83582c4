//! Every change that can be made to a project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::formats::short_name;
use matchlight_core::{Error, Image, Rect, Result};
use matchlight_ops::projection::Projection;
use matchlight_ops::{FilterOp, FilterSettings};

use super::recipe::{Pinned, Reading, Recipe, SampleRecipe, Step, unused_letter};
use super::{Change, DocumentId, Frame, Source};
use crate::steps::{
    Action, AlignStep, BlobsStep, CropStep, FilterStep, MathStep, OrbitalStep, Picture, ProjectionStep,
};

/// Where a new document's recipe comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The recipe can be had again at once, as a sample can.
    BuiltIn,
    File(PathBuf),
    /// The recipe has changes that this file, which holds the other recipe, does not.
    ChangedFrom(PathBuf, Recipe),
    /// The recipe is saved nowhere that the user chose.
    Unsaved,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NewStep {
    Filter(FilterSettings),
    /// A filter with the weights in this file.
    Kernel(PathBuf),
    Math,
    /// Onto the pinned reference, or else onto this picture.
    Align(Box<Action>),
    /// Subtracts the median of all the pictures.
    Background,
    Blobs,
    Orbital,
}

/// What a further picture is to the step that gets it.
#[derive(Clone, Debug, PartialEq)]
pub enum Slot {
    /// The mask of this template.
    Mask(String),
    Footprint,
    /// One more name in an expression. Any other step just gets a neighbour.
    Image,
}

/// Steps are given by name.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Begins another document. Undo leads back to this one, and to its file.
    Start(Recipe, Origin),
    /// Ends a gesture: everything since the last one is undone together.
    Settle,
    Undo,
    Redo,
    /// A save has reached the disk.
    Saved {
        document: DocumentId,
        recipe: Arc<Recipe>,
        path: PathBuf,
    },
    /// Another recipe for the same document.
    Rearrange(Recipe),
    /// New settings or inputs for a step.
    Set {
        step: String,
        action: Action,
    },
    Add {
        beside: Option<String>,
        kind: NewStep,
    },
    Rename {
        step: String,
        to: String,
    },
    Toggle(String),
    MoveUp(String),
    MoveDown(String),
    Remove(String),
    /// Cuts a template from `input` for a match, which is made if need be. `frame` is on show in the scene's place.
    CutTemplate {
        matching: Option<String>,
        input: String,
        rect: Rect,
        frame: Option<Action>,
        adds: bool,
    },
    MoveBox {
        template: String,
        to: Rect,
    },
    PaintMask {
        matching: String,
        template: String,
        pixels: Image,
    },
    Correct {
        step: String,
        picture: Picture,
        change: Change,
    },
    Pin(Option<Pinned>),
    Read(Reading),
    /// `others` are the first frames of the pictures that stay.
    RemovePicture {
        picture: Frame,
        others: Vec<Frame>,
    },
    /// Takes a picture out of the collection, and gives it to a match, which is made if need be.
    UseAsTemplate {
        picture: Frame,
        others: Vec<Frame>,
        matching: Option<String>,
    },
    /// Makes one of the pictures of a step that only brings one in.
    UseAsPicture(String),
    Attach {
        step: Option<String>,
        slot: Slot,
        path: PathBuf,
    },
    /// Points a step at another file. Files in `found` were missing, and are at their second paths.
    Relocate {
        step: String,
        path: PathBuf,
        found: Vec<(PathBuf, PathBuf)>,
    },
}

/// Changes the recipe, and returns the step that the user will want in hand. It may stop halfway if it fails.
pub(super) fn change(recipe: &mut Recipe, edit: Edit) -> Result<Option<String>> {
    let in_hand = carry_out(recipe, edit)?;
    recipe.bind_reference();
    Ok(in_hand)
}

fn carry_out(recipe: &mut Recipe, edit: Edit) -> Result<Option<String>> {
    match edit {
        Edit::Start(..) | Edit::Settle | Edit::Undo | Edit::Redo | Edit::Saved { .. } => {}
        Edit::Rearrange(other) => *recipe = other,
        Edit::Set { step, action } => set(recipe, &step, action)?,
        Edit::Add { beside, kind } => return add(recipe, beside.as_deref(), kind).map(Some),
        Edit::Rename { step, to } => return recipe.rename(&step, &to).map(|()| Some(to)),
        Edit::Toggle(step) => {
            let index = position(recipe, &step)?;
            recipe.steps[index].off ^= true;
        }
        Edit::MoveUp(step) => {
            if let Some(above) = position(recipe, &step)?.checked_sub(1) {
                recipe.swap_with_next(above)?;
            }
            return Ok(Some(step));
        }
        Edit::MoveDown(step) => return recipe.swap_with_next(position(recipe, &step)?).map(|()| Some(step)),
        Edit::Remove(step) => recipe.remove(&step),
        Edit::CutTemplate {
            matching,
            input,
            rect,
            frame,
            adds,
        } => {
            return Ok(cut_template(recipe, matching.as_deref(), input, rect, frame, adds));
        }
        Edit::MoveBox { template, to } => recipe.move_box(&template, to)?,
        Edit::PaintMask {
            matching,
            template,
            pixels,
        } => paint_mask(recipe, &matching, &template, pixels)?,
        Edit::Correct { step, picture, change } => {
            if let Some(step) = recipe.matching_mut(&step) {
                step.correct(&picture, change);
            }
        }
        Edit::Read(reading) => recipe.reading = reading,
        Edit::Pin(pinned) => recipe.pin(pinned),
        Edit::RemovePicture { picture, others } => remove_picture(recipe, &picture, &others)?,
        Edit::UseAsTemplate {
            picture,
            others,
            matching,
        } => {
            remove_picture(recipe, &picture, &others)?;
            let steps = recipe.use_template(matching.as_deref(), &picture.name(), picture.action(), true);
            return Ok(steps.map(|(matching, _)| matching));
        }
        Edit::UseAsPicture(step) => {
            let source = recipe.steps[position(recipe, &step)?]
                .action
                .picture()
                .map(|picture| picture.source_named(&step));
            recipe.add_pictures(source.as_slice());
            recipe.remove(&step);
        }
        Edit::Attach { step, slot, path } => {
            return Ok(attach(recipe, step.as_deref().unwrap_or_default(), slot, &path));
        }
        Edit::Relocate { step, path, found } => return relocate(recipe, &step, path, &found).map(Some),
    }
    Ok(None)
}

fn position(recipe: &Recipe, step: &str) -> Result<usize> {
    recipe
        .position(step)
        .ok_or_else(|| Error::input(format!("the step `{step}` is gone. Choose another.")))
}

fn remove_picture(recipe: &mut Recipe, picture: &Frame, others: &[Frame]) -> Result<()> {
    if others.is_empty() {
        return Err(Error::input(
            "that is the only picture. Add another first, or start again with File > New.",
        ));
    }
    recipe.remove_picture(picture, others);
    Ok(())
}

/// A template, mask or footprint that nothing takes any more goes too.
fn set(recipe: &mut Recipe, step: &str, action: Action) -> Result<()> {
    let index = position(recipe, step)?;
    let before = std::mem::replace(&mut recipe.steps[index].action, action);
    if !matches!(before, Action::Math(_)) {
        for input in before.inputs().into_iter().skip(1) {
            recipe.remove_if_unused(input);
        }
    }
    Ok(())
}

fn add(recipe: &mut Recipe, beside: Option<&str>, kind: NewStep) -> Result<String> {
    match (kind, beside.and_then(|step| recipe.step_to_preprocess(step))) {
        (NewStep::Orbital, _) => Ok(recipe.push("orbital", SampleRecipe::Orbital.recipe().steps.swap_remove(0).action)),
        (_, None) => Err(Error::input(
            "there is no picture for that step to take. Open one first.",
        )),
        (NewStep::Filter(settings), Some(input)) => Ok(add_filter(recipe, &input, None, settings)),
        (NewStep::Kernel(path), Some(input)) => {
            let kernel = recipe.insert(position(recipe, &input)?, &short_name(&path), Action::file(path));
            let settings = FilterSettings {
                op: FilterOp::Kernel,
                ..FilterSettings::default()
            };
            Ok(add_filter(recipe, &input, Some(kernel), settings))
        }
        (NewStep::Align(first), Some(input)) => {
            // Filters then see the aligned picture, as templates that are cleaned like it do.
            let input = recipe
                .source_of(&input)
                .map_or(input.clone(), |source| source.name.clone());
            let is_picture = |name: &String| *name != input && recipe.position(name) < recipe.position(&input);
            let pinned = recipe.reference.clone().filter(is_picture);
            let reference = pinned.unwrap_or_else(|| recipe.insert(0, "first", *first));
            Ok(recipe.splice(
                &input,
                "align",
                Action::Align(AlignStep {
                    input: input.clone(),
                    reference,
                    ..AlignStep::default()
                }),
            ))
        }
        (NewStep::Background, Some(input)) => {
            let input = recipe
                .source_of(&input)
                .map_or(input.clone(), |source| source.name.clone());
            let background = recipe.insert(
                0,
                "background",
                Action::Projection(ProjectionStep {
                    op: Projection::default(),
                }),
            );
            let inputs = vec![("a".into(), input.clone()), ("b".into(), background)];
            Ok(recipe.splice(
                &input,
                "subtract",
                Action::Math(MathStep {
                    expression: "f32(a) - f32(b)".into(),
                    inputs,
                }),
            ))
        }
        (NewStep::Blobs, Some(input)) => Ok(recipe.push(
            "blobs",
            BlobsStep {
                input,
                ..BlobsStep::default()
            }
            .into(),
        )),
        (NewStep::Math, Some(input)) => {
            let action = Action::Math(MathStep {
                expression: "a".into(),
                inputs: vec![("a".into(), input.clone())],
            });
            Ok(recipe.splice(&input, "math", action))
        }
    }
}

fn add_filter(recipe: &mut Recipe, input: &str, footprint: Option<String>, settings: FilterSettings) -> String {
    // Edges would never match a template from a file that is left as it was.
    let is_first_preprocessing = !recipe.action(input).is_some_and(|action| action.is_preprocessing());
    let is_from_file = |template: &String| recipe.action(template).is_some_and(|action| action.inputs().is_empty());
    let needs_it = |step: &&Step| matches!(&step.action, Action::Match(step) if step.input == input && step.templates.iter().any(is_from_file));
    let matches: Vec<_> = recipe
        .steps
        .iter()
        .filter(needs_it)
        .map(|step| step.name.clone())
        .collect();
    for name in matches {
        if let Some(step) = recipe.matching_mut(&name) {
            step.clean_template |= is_first_preprocessing;
        }
    }
    recipe.splice(
        input,
        "filter",
        Action::Filter(FilterStep {
            input: input.into(),
            footprint,
            settings,
        }),
    )
}

/// Returns the match, whose last template is the new one.
fn cut_template(
    recipe: &mut Recipe,
    matching: Option<&str>,
    mut input: String,
    rect: Rect,
    frame: Option<Action>,
    adds: bool,
) -> Option<String> {
    if let Some(frame) = frame {
        // A template stays pinned to the frame that it was cut from, and that may rename the scene.
        let is_scene = recipe.scene.as_ref() == Some(&input);
        recipe.pin_scene(frame, adds);
        if is_scene && let Some(scene) = &recipe.scene {
            input.clone_from(scene);
        }
    }
    let (matching, _) = recipe.use_template(matching, "template", Action::Crop(CropStep { input, rect }), adds)?;
    Some(matching)
}

fn paint_mask(recipe: &mut Recipe, matching: &str, template: &str, pixels: Image) -> Result<()> {
    let index = position(recipe, matching)?;
    let Some(mut step) = recipe.matching(matching).cloned() else {
        return Ok(());
    };
    let is_its_own = |mask: &&String| {
        step.templates
            .iter()
            .all(|other| other == template || step.mask_of(other) != Some(mask))
    };
    let mask = step.mask_of(template).filter(is_its_own);
    if let Some(Action::Picture(Picture {
        source: Source::Pasted { pixels: painted, .. },
        ..
    })) = mask.and_then(|mask| recipe.action_mut(mask))
    {
        *painted = pixels;
        return Ok(());
    }
    step.set_mask(template, Some(&recipe.insert(index, "mask", Action::embedded(pixels))));
    set(recipe, matching, Action::Match(step))
}

fn attach(recipe: &mut Recipe, step: &str, slot: Slot, path: &Path) -> Option<String> {
    let name = recipe.insert(
        recipe.position(step).unwrap_or(0),
        &short_name(path),
        Action::file(path),
    );
    let replaced = match (slot, recipe.action_mut(step)) {
        (Slot::Mask(template), Some(Action::Match(step))) => {
            let replaced = step.mask_of(&template).cloned();
            step.set_mask(&template, Some(&name));
            replaced
        }
        (
            Slot::Footprint,
            Some(Action::Filter(FilterStep {
                footprint, settings, ..
            })),
        ) => {
            *settings = settings.in_effect(true);
            footprint.replace(name)
        }
        (Slot::Image, Some(Action::Math(MathStep { inputs, .. }))) => {
            inputs.extend(unused_letter(inputs).map(|letter| (letter, name)));
            None
        }
        _ => return Some(name),
    };
    if let Some(old) = replaced {
        recipe.remove_if_unused(&old);
    }
    None
}

fn relocate(recipe: &mut Recipe, step: &str, path: PathBuf, found: &[(PathBuf, PathBuf)]) -> Result<String> {
    let mut action = recipe.steps[position(recipe, step)?].action.clone();
    for listed in recipe
        .paths_mut()
        .filter(|listed| action.path() == Some(listed.as_path()))
    {
        listed.clone_from(&path);
    }
    match &mut action {
        Action::Picture(Picture {
            source: Source::Path { path: old },
            ..
        }) => *old = path,
        Action::Orbital(OrbitalStep { path: listed, .. }) => *listed = Some(path),
        _ => {}
    }
    let name = recipe.repoint(step, action);
    for listed in recipe.paths_mut() {
        if let Some((_, new)) = found.iter().find(|(missing, _)| missing == listed) {
            listed.clone_from(new);
        }
    }
    Ok(name)
}

impl Edit {
    /// Points `step` at `path`, and looks beside that for the recipe's other missing files.
    pub fn relocating(recipe: &Recipe, step: String, path: PathBuf) -> Self {
        let missing = recipe
            .files()
            .chain(recipe.pictures.paths())
            .filter(|listed| !listed.exists());
        let beside = missing.map(|listed| (listed.to_owned(), path.with_file_name(short_name(listed))));
        let found = beside.filter(|(_, beside)| beside.exists()).collect();
        Self::Relocate { step, path, found }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Project;

    fn edited(recipe: Recipe, edits: impl IntoIterator<Item = Edit>) -> Arc<Recipe> {
        let mut project = Project::new(recipe, Origin::BuiltIn);
        for edit in edits {
            project.apply(edit).unwrap();
        }
        Arc::clone(project.recipe())
    }

    /// Each step with the steps that it takes, as in `match(coins,template)`.
    fn wiring(recipe: &Recipe) -> String {
        let describe = |step: &crate::project::recipe::Step| {
            let inputs: Vec<_> = step.action.inputs().into_iter().cloned().collect();
            format!("{}({})", step.name, inputs.join(","))
        };
        recipe.steps.iter().map(describe).collect::<Vec<_>>().join(" ")
    }

    fn add(kind: NewStep) -> Edit {
        Edit::Add {
            beside: Some("match".into()),
            kind,
        }
    }

    #[test]
    fn cleaning_goes_in_front_of_the_match_and_swaps_its_turn() {
        let recipe = edited(
            SampleRecipe::Count.recipe(),
            [add(NewStep::Filter(FilterSettings::default())), add(NewStep::Math)],
        );
        assert_eq!(
            wiring(&recipe),
            "coins() filter(coins) math(filter) template(math) match(math,template)"
        );
        let recipe = edited((*recipe).clone(), [Edit::MoveUp("math".into())]);
        assert_eq!(
            wiring(&recipe),
            "coins() math(coins) filter(math) template(filter) match(filter,template)"
        );
        let recipe = edited(
            (*recipe).clone(),
            [Edit::Remove("filter".into()), Edit::Remove("template".into())],
        );
        assert_eq!(wiring(&recipe), "coins() math(coins)");
    }

    #[test]
    fn a_template_stays_with_its_frame_and_steps_keep_their_files_names() {
        let mut recipe = Recipe::default();
        recipe.replace_scene("0.png", Action::file("0.png"));
        let cut = |matching: Option<&str>, input: &str, frame: &str, adds| Edit::CutTemplate {
            matching: matching.map(Into::into),
            input: input.into(),
            rect: Rect::new(1, 1, 5, 5),
            frame: Some(Action::file(frame)),
            adds,
        };
        let recipe = edited(
            recipe,
            [
                cut(None, "0.png", "1.png", false),
                cut(Some("match"), "1.png", "2.png", true),
            ],
        );
        assert_eq!(
            wiring(&recipe),
            "2.png() 1.png() template(1.png) template 2(2.png) match(2.png,template,template 2)"
        );
        assert_eq!(recipe.files().collect::<Vec<_>>(), ["2.png", "1.png"].map(Path::new));
    }

    #[test]
    fn a_box_on_an_aligned_frame_stays_on_that_frame_as_it_was_aligned() {
        let mut recipe = Recipe::default();
        recipe.replace_scene("1", Action::file("1"));
        let cut = |matching: Option<&str>, frame: &str| Edit::CutTemplate {
            matching: matching.map(Into::into),
            input: "align".into(),
            rect: Rect::new(1, 1, 5, 5),
            frame: Some(Action::file(frame)),
            adds: matching.is_some(),
        };
        let align = Edit::Add {
            beside: Some("1".into()),
            kind: NewStep::Align(Action::file("0").into()),
        };
        assert_eq!(
            wiring(&edited(recipe, [align, cut(None, "1"), cut(Some("match"), "2")])),
            "2() first() 1() align of 1(1,first) align(2,first) template(align of 1) template 2(align) \
             match(align,template,template 2)"
        );
    }

    #[test]
    fn a_painted_mask_replaces_a_file_and_stretches_with_its_box() {
        let recipe = edited(
            SampleRecipe::Count.recipe(),
            [
                Edit::Attach {
                    step: Some("match".into()),
                    slot: Slot::Mask("template".into()),
                    path: "mask.png".into(),
                },
                Edit::PaintMask {
                    matching: "match".into(),
                    template: "template".into(),
                    pixels: Image::new(2, 1, 1, &[0_u8, 255]).unwrap(),
                },
                Edit::MoveBox {
                    template: "template".into(),
                    to: Rect::new(0, 0, 4, 1),
                },
            ],
        );
        assert_eq!(
            wiring(&recipe),
            "coins() template(coins) mask() match(coins,template,mask)"
        );
        let pixels = Image::new(4, 1, 1, &[0_u8, 0, 255, 255]).unwrap();
        assert_eq!(recipe.action("mask"), Some(&Action::embedded(pixels)));
    }

    #[test]
    fn an_edit_that_fails_changes_nothing() {
        let mut project = Project::new(SampleRecipe::Count.recipe(), Origin::BuiltIn);
        let mut step = project.recipe().matching("match").unwrap().clone();
        step.settings.overlap = f64::NAN;
        for edit in [
            Edit::MoveUp("match".into()),
            Edit::Rename {
                step: "match".into(),
                to: "coins".into(),
            },
            Edit::Toggle("gone".into()),
            Edit::Set {
                step: "match".into(),
                action: Action::Match(step),
            },
        ] {
            assert!(project.apply(edit).is_err() && !project.is_changed() && !project.can_undo());
        }
    }
}
