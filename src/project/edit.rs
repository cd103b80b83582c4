//! Every change that can be made to a project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::DocumentId;
use super::recipe::{Action, Recipe, SampleRecipe, unused_letter};
use crate::formats::short_name;
use crate::{Error, FilterSettings, Image, Rect, Result};

/// Where a new document's recipe comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// It can be had again at once, as a sample can.
    BuiltIn,
    File(PathBuf),
    /// It is saved nowhere that the user chose.
    Unsaved,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NewStep {
    Filter,
    Math,
    Orbital,
}

/// What a further picture is to the step that gets it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Mask,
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
        pixels: Image,
    },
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
        Edit::CutTemplate { matching, input, rect, frame, adds } => {
            return Ok(cut_template(recipe, matching.as_deref(), input, rect, frame, adds));
        }
        Edit::MoveBox { template, to } => recipe.move_box(&template, to)?,
        Edit::PaintMask { matching, pixels } => paint_mask(recipe, &matching, pixels)?,
        Edit::Attach { step, slot, path } => {
            return Ok(attach(recipe, step.as_deref().unwrap_or_default(), slot, &path));
        }
        Edit::Relocate { step, path, found } => return relocate(recipe, &step, path, &found).map(Some),
    }
    Ok(None)
}

fn position(recipe: &Recipe, step: &str) -> Result<usize> {
    recipe.position(step).ok_or_else(|| Error::input(format!("the step `{step}` is gone. Choose another.")))
}

/// A template, mask or footprint that nothing takes any more goes too.
fn set(recipe: &mut Recipe, step: &str, action: Action) -> Result<()> {
    let index = position(recipe, step)?;
    let before = std::mem::replace(&mut recipe.steps[index].action, action);
    if !matches!(before, Action::Math { .. }) {
        for input in before.inputs().into_iter().skip(1) {
            recipe.remove_if_unused(input);
        }
    }
    Ok(())
}

fn add(recipe: &mut Recipe, beside: Option<&str>, kind: NewStep) -> Result<String> {
    // A new step cleans the step in hand or, from a match or its template, the picture that is searched.
    let cleaned = |name: &str| match recipe.matching(name) {
        Some(step) => Some(step.input.clone()),
        None if recipe.is_template(name) => recipe.cleaned_scene(),
        None => recipe.step(name).map(|step| step.name.clone()),
    };
    match (kind, beside.and_then(cleaned)) {
        (NewStep::Orbital, _) => Ok(recipe.push("orbital", SampleRecipe::Orbital.recipe().steps.swap_remove(0).action)),
        (_, None) => Err(Error::input("there is no picture for that step to take. Open one first.")),
        (NewStep::Filter, Some(input)) => {
            let action = Action::Filter { input: input.clone(), footprint: None, settings: FilterSettings::default() };
            Ok(recipe.splice(&input, "filter", action))
        }
        (NewStep::Math, Some(input)) => {
            let action = Action::Math { expression: "a".into(), inputs: vec![("a".into(), input.clone())] };
            Ok(recipe.splice(&input, "math", action))
        }
    }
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
        input = recipe.scene.clone().filter(|_| is_scene).unwrap_or(input);
    }
    let (matching, _) = recipe.use_template(matching, "template", Action::Crop { input, rect }, adds)?;
    Some(matching)
}

fn paint_mask(recipe: &mut Recipe, matching: &str, pixels: Image) -> Result<()> {
    let index = position(recipe, matching)?;
    let Some(mut step) = recipe.matching(matching).cloned() else { return Ok(()) };
    if let Some(Action::Embedded { pixels: own }) = step.mask.as_ref().and_then(|mask| recipe.action_mut(mask)) {
        *own = pixels;
        return Ok(());
    }
    step.mask = Some(recipe.insert(index, "mask", Action::Embedded { pixels }));
    set(recipe, matching, Action::Match(step))
}

fn attach(recipe: &mut Recipe, step: &str, slot: Slot, path: &Path) -> Option<String> {
    let name = recipe.insert(recipe.position(step).unwrap_or(0), &short_name(path), Action::file(path));
    let replaced = match (slot, recipe.action_mut(step)) {
        (Slot::Mask, Some(Action::Match(step))) => step.mask.replace(name),
        (Slot::Footprint, Some(Action::Filter { footprint, settings, .. })) => {
            let FilterSettings { size, shape, .. } = FilterSettings::default();
            *settings = FilterSettings { size, shape, ..settings.clone() };
            footprint.replace(name)
        }
        (Slot::Image, Some(Action::Math { inputs, .. })) => {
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
    match &mut action {
        Action::File { path: own, .. } => *own = path,
        Action::Orbital { path: own, .. } => *own = Some(path),
        _ => {}
    }
    let name = recipe.repoint(step, action);
    for own in recipe.paths_mut() {
        if let Some((_, new)) = found.iter().find(|(missing, _)| missing == own) {
            own.clone_from(new);
        }
    }
    Ok(name)
}

impl Edit {
    /// Points `step` at `path`, and looks beside that for the recipe's other missing files.
    pub fn relocating(recipe: &Recipe, step: String, path: PathBuf) -> Self {
        let missing = recipe.files().chain(recipe.frames.iter().map(PathBuf::as_path)).filter(|own| !own.exists());
        let beside = missing.map(|own| (own.to_owned(), path.with_file_name(short_name(own))));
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
        Edit::Add { beside: Some("match".into()), kind }
    }

    #[test]
    fn cleaning_goes_in_front_of_the_match_and_swaps_its_turn() {
        let recipe = edited(SampleRecipe::Count.recipe(), [add(NewStep::Filter), add(NewStep::Math)]);
        assert_eq!(wiring(&recipe), "coins() filter(coins) math(filter) template(math) match(math,template)");
        let recipe = edited((*recipe).clone(), [Edit::MoveUp("math".into())]);
        assert_eq!(wiring(&recipe), "coins() math(coins) filter(math) template(filter) match(filter,template)");
        let recipe = edited((*recipe).clone(), [Edit::Remove("filter".into()), Edit::Remove("template".into())]);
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
        let recipe = edited(recipe, [cut(None, "0.png", "1.png", false), cut(Some("match"), "1.png", "2.png", true)]);
        assert_eq!(
            wiring(&recipe),
            "2.png() 1.png() template(1.png) template 2(2.png) match(2.png,template,template 2)"
        );
        assert_eq!(recipe.files().collect::<Vec<_>>(), ["2.png", "1.png"].map(Path::new));
    }

    #[test]
    fn a_painted_mask_replaces_a_file_and_stretches_with_its_box() {
        let recipe = edited(
            SampleRecipe::Count.recipe(),
            [
                Edit::Attach { step: Some("match".into()), slot: Slot::Mask, path: "mask.png".into() },
                Edit::PaintMask { matching: "match".into(), pixels: Image::new(2, 1, 1, &[0_u8, 255]).unwrap() },
                Edit::MoveBox { template: "template".into(), to: Rect::new(0, 0, 4, 1) },
            ],
        );
        assert_eq!(wiring(&recipe), "coins() template(coins) mask() match(coins,template,mask)");
        let pixels = Image::new(4, 1, 1, &[0_u8, 0, 255, 255]).unwrap();
        assert_eq!(recipe.action("mask"), Some(&Action::Embedded { pixels }));
    }

    #[test]
    fn an_edit_that_fails_changes_nothing() {
        let mut project = Project::new(SampleRecipe::Count.recipe(), Origin::BuiltIn);
        let mut step = project.recipe().matching("match").unwrap().clone();
        step.settings.overlap = f64::NAN;
        for edit in [
            Edit::MoveUp("match".into()),
            Edit::Rename { step: "match".into(), to: "coins".into() },
            Edit::Toggle("gone".into()),
            Edit::Set { step: "match".into(), action: Action::Match(step) },
        ] {
            assert!(project.apply(edit).is_err() && !project.is_changed() && !project.can_undo());
        }
    }
}
