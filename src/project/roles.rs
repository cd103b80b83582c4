//! What files and pictures become when they arrive: a scene, frames, templates or a new start.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::recipe::{Action, Recipe, open_whole};
use super::{Edit, Origin, expand};
use crate::formats::{self, short_name};
use crate::ops::orbital::Slice;
use crate::ops::sizes::area;
use crate::{OrbitalSettings, Result};

/// More files than this at once are frames or templates, all alike, and only the first is looked at.
const SIZED_AT_MOST: usize = 24;

/// What the user has said about the pictures.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// Nothing, as with a drop.
    BySize,
    SceneFirst,
    MoreTemplates,
}

#[derive(Clone)]
pub struct Picture {
    pub name: String,
    pub action: Action,
    pub size: [u32; 2],
}

pub enum Arrival {
    Recipe(Recipe, PathBuf),
    Wavefunction(PathBuf),
    /// With what stands for them as frames: a folder, or a stack.
    Pictures(Vec<Picture>, Option<PathBuf>),
}

/// What the arrival meets.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub recipe: &'a Recipe,
    /// The match that gets any templates.
    pub matching: Option<&'a str>,
    pub scene_size: Option<[u32; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Scene,
    Frames,
    Template,
    Templates,
}

pub struct Assignment {
    pub edit: Edit,
    pub guess: Option<Guess>,
}

/// A role that sizes decided.
pub struct Guess {
    pub subject: String,
    pub role: Role,
    /// Made after the assignment's edit, this gives the other reading instead.
    pub swap: Edit,
}

/// Reads the files, of which there is at least one.
pub fn inspect(paths: &[PathBuf]) -> Result<Arrival> {
    let first = &paths[0];
    if formats::extension(first) == "toml" {
        let recipe = open_whole(first)?;
        return Ok(Arrival::Recipe(recipe, formats::in_real_folder(first)));
    }
    if formats::waves::is_wavefunction(first) {
        return formats::waves::read(first).map(|_| Arrival::Wavefunction(first.clone()));
    }
    let mut pictures: Vec<Picture> = Vec::new();
    for source in paths {
        let files = expand(std::slice::from_ref(source))?;
        for (index, file) in files.iter().enumerate() {
            let is_like_last = paths.len() > SIZED_AT_MOST || (files.len() > SIZED_AT_MOST && index > 0);
            let size = match pictures.last() {
                Some(last) if is_like_last => last.size,
                _ => formats::read(file, 0)?.layout().size(),
            };
            pictures.push(Picture { name: short_name(file), action: Action::file(file), size });
        }
    }
    let is_sequence = paths.len() == 1 && (!first.is_file() || formats::page_count(first)? > 1);
    Ok(Arrival::Pictures(pictures, is_sequence.then(|| first.clone())))
}

pub fn could_be_template(size: [u32; 2], scene: [u32; 2]) -> bool {
    size[0] <= scene[0] && size[1] <= scene[1] && 2 * area(size) < area(scene)
}

pub fn assign(arrival: Arrival, intent: Intent, situation: Situation<'_>) -> Assignment {
    let edit = match arrival {
        Arrival::Recipe(recipe, path) => Edit::Start(recipe, Origin::File(path)),
        Arrival::Wavefunction(path) => {
            let name = short_name(&path);
            let action =
                Action::Orbital { path: Some(path), settings: OrbitalSettings::default(), slice: Slice::default() };
            let mut recipe = Recipe::default();
            recipe.replace_scene(&name, action);
            Edit::Start(recipe, Origin::Unsaved)
        }
        Arrival::Pictures(pictures, sequence) => return place(pictures, sequence, intent, situation),
    };
    Assignment { edit, guess: None }
}

/// The recipe that dropping these pictures on an empty window gives. `None` if none of them is a template.
pub fn match_by_size(paths: &[PathBuf]) -> Result<Option<Recipe>> {
    let empty = Recipe::default();
    let situation = Situation { recipe: &empty, matching: None, scene_size: None };
    let arrival = if paths.is_empty() { None } else { Some(inspect(paths)?) };
    match arrival.map(|arrival| assign(arrival, Intent::BySize, situation).edit) {
        Some(Edit::Start(recipe, Origin::Unsaved)) if recipe.last_match().is_some() => Ok(Some(recipe)),
        _ => Ok(None),
    }
}

fn place(
    mut pictures: Vec<Picture>,
    sequence: Option<PathBuf>,
    intent: Intent,
    situation: Situation<'_>,
) -> Assignment {
    let Situation { recipe, matching, scene_size } = situation;
    // A sample or an orbital has nothing that should carry over to the user's picture.
    let is_fresh = recipe.is_sample() || recipe.steps.iter().all(|step| matches!(step.action, Action::Orbital { .. }));
    let as_templates = with_templates(recipe.clone(), matching, &pictures, intent == Intent::MoreTemplates);
    if intent == Intent::MoreTemplates {
        return Assignment { edit: Edit::Rearrange(as_templates), guess: None };
    }
    if intent == Intent::BySize && sequence.is_none() {
        pictures.sort_by_key(|picture| Reverse(area(picture.size)));
    }
    let as_scene = if is_fresh {
        with_scene(Recipe::default(), None, &pictures, sequence)
    } else {
        with_scene(recipe.clone(), matching, &pictures, sequence)
    };

    let first = pictures[0].name.clone();
    let all_fit = scene_size.is_some_and(|scene| pictures.iter().all(|own| could_be_template(own.size, scene)));
    if intent == Intent::BySize && all_fit && !is_fresh {
        let (subject, role) = match pictures.len() {
            1 => (first, Role::Template),
            count => (format!("{count} pictures"), Role::Templates),
        };
        let guess = Guess { subject, role, swap: Edit::Rearrange(as_scene) };
        return Assignment { edit: Edit::Rearrange(as_templates), guess: Some(guess) };
    }
    let role = if as_scene.frames.is_empty() { Role::Scene } else { Role::Frames };
    let can_swap = intent == Intent::BySize && !recipe.steps.is_empty();
    Assignment {
        edit: if is_fresh { Edit::Start(as_scene, Origin::Unsaved) } else { Edit::Rearrange(as_scene) },
        guess: can_swap.then_some(Guess { subject: first, role, swap: Edit::Rearrange(as_templates) }),
    }
}

fn with_templates(mut recipe: Recipe, matching: Option<&str>, pictures: &[Picture], keeps_others: bool) -> Recipe {
    let mut matching = matching.map(str::to_owned);
    for (index, Picture { name, action, .. }) in pictures.iter().enumerate() {
        let steps = recipe.use_template(matching.as_deref(), name, action.clone(), keeps_others || index > 0);
        matching = steps.map(|(matching, _)| matching);
    }
    recipe
}

/// The first picture is the scene. Those of its size are more frames, and the others templates.
fn with_scene(mut recipe: Recipe, matching: Option<&str>, pictures: &[Picture], sequence: Option<PathBuf>) -> Recipe {
    let is_frame = |picture: &Picture| sequence.is_some() || picture.size == pictures[0].size;
    let (frames, templates): (Vec<_>, Vec<_>) = pictures.iter().cloned().partition(is_frame);
    recipe.replace_scene(&frames[0].name, frames[0].action.clone());
    if let Some(sequence) = sequence {
        recipe.frames = vec![sequence];
    } else if frames.len() > 1 {
        recipe.frames = frames.iter().filter_map(|frame| frame.action.path()).map(PathBuf::from).collect();
    }
    with_templates(recipe, matching, &templates, false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Project;
    use crate::project::recipe::SampleRecipe;

    /// Squares, each named for its side and a letter.
    fn bring(project: &mut Project, names: &[&str], intent: Intent) -> Option<Guess> {
        let size_of = |name: &str| [name.trim_end_matches(char::is_alphabetic).parse().unwrap_or(384); 2];
        let picture = |name: &&str| Picture { name: (*name).into(), action: Action::file(name), size: size_of(name) };
        let recipe = project.recipe();
        let situation =
            Situation { recipe, matching: recipe.last_match(), scene_size: recipe.scene.as_deref().map(size_of) };
        let assignment = assign(Arrival::Pictures(names.iter().map(picture).collect(), None), intent, situation);
        project.apply(assignment.edit).unwrap();
        assignment.guess
    }

    /// The scene, the number of frames, and the templates.
    fn roles(project: &Project) -> String {
        let recipe = project.recipe();
        let templates = recipe.matching("match").map(|step| step.templates.join(" ")).unwrap_or_default();
        format!("{}, {}, {templates}", recipe.scene.as_ref().unwrap(), recipe.frames.len())
    }

    fn sample() -> Project {
        Project::new(SampleRecipe::Count.recipe(), Origin::File("saved.toml".into()))
    }

    #[test]
    fn a_first_picture_replaces_the_sample_and_takes_no_file_with_it() {
        let mut project = sample();
        assert_eq!(bring(&mut project, &["20a"], Intent::BySize).unwrap().role, Role::Scene);
        assert_eq!((roles(&project), project.path()), ("20a, 0, ".into(), None));
    }

    #[test]
    fn sizes_sort_a_drop_and_order_sorts_a_command() {
        let mut project = sample();
        assert_eq!(bring(&mut project, &["20a", "300a", "30a", "300b"], Intent::BySize).unwrap().role, Role::Frames);
        assert_eq!(roles(&project), "300a, 2, 30a 20a");
        let mut project = sample();
        assert!(bring(&mut project, &["20a", "300a"], Intent::SceneFirst).is_none());
        assert_eq!(roles(&project), "20a, 0, 300a");
    }

    #[test]
    fn a_later_picture_is_a_template_only_if_it_is_small_and_swap_says_otherwise() {
        let mut project = sample();
        bring(&mut project, &["300a", "20a"], Intent::BySize);
        bring(&mut project, &["250a"], Intent::BySize);
        assert_eq!(roles(&project), "250a, 0, 20a");
        bring(&mut project, &["240a"], Intent::MoreTemplates);
        assert_eq!(roles(&project), "250a, 0, 20a 240a");
        let guess = bring(&mut project, &["100a"], Intent::BySize).unwrap();
        assert_eq!((guess.role, roles(&project)), (Role::Template, "250a, 0, 100a".into()));
        project.apply(guess.swap).unwrap();
        assert_eq!(roles(&project), "100a, 0, 20a 240a");
    }
}
