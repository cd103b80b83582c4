//! What files and pictures become when they arrive: more pictures to search, templates, or a new start.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use matchlight_core::formats::waves::Hints;
use matchlight_core::formats::{self, short_name};
use matchlight_core::{Image, Result};
use matchlight_ops::sizes::area;

use super::recipe::{Recipe, open_whole};
use super::{Edit, Frame, Origin, Source, expand, frames_of};
use crate::steps::{Action, OrbitalStep};

/// When more files than this come at once, none is taken for a template, so none need be opened.
const SIZED_AT_MOST: usize = 24;

/// What the user has said about the pictures.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// Nothing, as with a drop.
    Any,
    /// On the command line, a scene may be followed by its templates.
    SceneFirst,
    Templates,
}

/// A file, a folder or a pasted picture.
#[derive(Clone)]
pub struct Incoming {
    source: Source,
    first: Frame,
    /// The size of the first frame, if that was looked at and can be read.
    size: Option<[u32; 2]>,
    /// Whether the source is known to be one frame, and not a folder or a stack.
    is_single: bool,
}

pub enum Opened {
    Recipe(Recipe, PathBuf),
    Wavefunction(PathBuf),
    Pictures(Vec<Incoming>),
    Pasted(Image),
}

/// What the arrival meets.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub recipe: &'a Recipe,
    /// The match that gets any templates.
    pub matching: Option<&'a str>,
    /// The size of the picture on show.
    pub scene_size: Option<[u32; 2]>,
}

pub struct Assignment {
    pub edit: Edit,
    /// The picture that the user will want to see.
    pub show: Option<Frame>,
    pub guess: Option<Guess>,
}

/// A picture that was taken for a template by its size.
pub struct Guess {
    pub picture: Frame,
    /// Made after the assignment's edit, this has it searched instead.
    pub swap: Edit,
}

impl Incoming {
    /// A file that cannot be read is a picture all the same, which fails where it is shown.
    fn at(path: &Path, is_opened: bool) -> Result<Self> {
        let first = expand(&[path.to_owned()])?.swap_remove(0);
        let size = if is_opened { formats::peek_size(&first) } else { None };
        let is_single = size.is_some() && first == path && formats::info(path).is_ok_and(|outline| outline.pages == 1);
        Ok(Self {
            source: Source::path(path),
            first: Frame::of_file(first, 0),
            size,
            is_single,
        })
    }

    fn pasted(name: String, pixels: Image) -> Self {
        let (size, first) = (Some(pixels.layout().size()), Frame::pasted(&name, pixels.clone()));
        Self {
            source: Source::Pasted { name, pixels },
            first,
            size,
            is_single: true,
        }
    }

    /// Whether it is one picture, which fits this many times along each side of `scene`.
    fn fits(&self, times: u32, scene: Option<[u32; 2]>) -> bool {
        let fits = |(inner, scene): ([u32; 2], [u32; 2])| times * inner[0] <= scene[0] && times * inner[1] <= scene[1];
        self.is_single && self.size.zip(scene).is_some_and(fits)
    }
}

/// Reads a document, or looks at the headers of pictures. There is at least one path.
pub fn inspect(paths: &[PathBuf], intent: Intent) -> Result<Opened> {
    let first = &paths[0];
    if formats::extension(first) == "toml" {
        let recipe = open_whole(first)?;
        return Ok(Opened::Recipe(recipe, formats::in_real_folder(first)));
    }
    if formats::waves::is_wavefunction(first) {
        return formats::waves::read(first, Hints::default()).map(|_| Opened::Wavefunction(first.clone()));
    }
    let paths = if intent == Intent::Templates {
        expand(paths)?
    } else {
        paths.to_vec()
    };
    let pictures = paths
        .iter()
        .map(|path| match Incoming::at(path, paths.len() <= SIZED_AT_MOST) {
            // An empty folder must not cost the other pictures. It is marked among them.
            Err(_) if paths.len() > 1 => Ok(Incoming {
                source: Source::path(path),
                first: Frame::of_file(path.clone(), 0),
                size: None,
                is_single: false,
            }),
            picture => picture,
        });
    Ok(Opened::Pictures(pictures.collect::<Result<_>>()?))
}

pub fn assign(opened: Opened, intent: Intent, situation: Situation<'_>) -> Assignment {
    let edit = match opened {
        Opened::Recipe(recipe, path) => Edit::Start(recipe, Origin::File(path)),
        Opened::Wavefunction(path) => {
            let name = short_name(&path);
            let mut recipe = Recipe::default();
            recipe.replace_scene(
                &name,
                OrbitalStep {
                    path: Some(path),
                    ..OrbitalStep::default()
                }
                .into(),
            );
            Edit::Start(recipe, Origin::Unsaved)
        }
        Opened::Pictures(pictures) => return place(&pictures, intent, situation),
        Opened::Pasted(pixels) => {
            return place(
                &[Incoming::pasted(situation.recipe.unused_picture_name(), pixels)],
                intent,
                situation,
            );
        }
    };
    Assignment {
        edit,
        show: None,
        guess: None,
    }
}

/// The largest of the pictures as scenes, and the others as templates. `None` if none of them is a template.
///
/// A script has no strip in which to change a role, and names its pictures in order to match them.
pub fn match_by_size(paths: &[PathBuf]) -> Result<Option<Recipe>> {
    let mut sized = Vec::new();
    for path in paths {
        let first = frames_of(&expand(std::slice::from_ref(path))?[..1], None)?.swap_remove(0);
        sized.push((
            first.read(&formats::Wanted::Usual)?.image.layout().size(),
            Incoming::at(path, true)?,
        ));
    }
    sized.sort_by_key(|(size, _)| Reverse(area(*size)));
    let Some(&(largest, _)) = sized.first() else {
        return Ok(None);
    };
    let scenes: Vec<_> = sized
        .extract_if(.., |(size, _)| *size == largest)
        .map(|(_, scene)| scene)
        .collect();
    let files = expand(
        &sized
            .iter()
            .filter_map(|(_, picture)| picture.source.as_path())
            .map(PathBuf::from)
            .collect::<Vec<_>>(),
    )?;
    let templates = files
        .iter()
        .map(|file| Incoming::at(file, false))
        .collect::<Result<Vec<_>>>()?;
    Ok((!templates.is_empty()).then(|| joined(Recipe::default(), None, &scenes, &templates)))
}

/// Which of the pictures start as templates.
fn templates_among(pictures: &[Incoming], intent: Intent, situation: Situation<'_>) -> Vec<bool> {
    let first_size = pictures[0].size;
    match (intent, pictures) {
        (Intent::Templates, _) => vec![true; pictures.len()],
        // Among photographs of many sizes some are small, but then others are not.
        (Intent::SceneFirst, [_, rest @ ..]) => {
            let times = if rest.len() == 1 { 1 } else { 2 };
            let are_templates = rest
                .iter()
                .all(|picture| picture.size == first_size || picture.fits(times, first_size));
            pictures
                .iter()
                .map(|picture| are_templates && picture.size != first_size)
                .collect()
        }
        // Someone who has a template already is more likely to bring a picture.
        (_, [only]) => vec![only.fits(if situation.matching.is_some() { 4 } else { 2 }, situation.scene_size)],
        _ => {
            let is_lone =
                |picture: &Incoming| pictures.iter().filter(|other| !picture.fits(2, other.size)).count() == 1;
            pictures.iter().map(is_lone).collect()
        }
    }
}

fn place(pictures: &[Incoming], intent: Intent, situation: Situation<'_>) -> Assignment {
    // A sample or an orbital has nothing that should carry over to the user's pictures.
    let is_orbital = situation
        .recipe
        .steps
        .iter()
        .all(|step| matches!(step.action, Action::Orbital(_)));
    let is_fresh = intent != Intent::Templates && (situation.recipe.is_sample() || is_orbital);
    let empty = Recipe::default();
    let situation = if is_fresh {
        Situation {
            recipe: &empty,
            matching: None,
            scene_size: None,
        }
    } else {
        situation
    };
    let (mut searched, mut templates) = (Vec::new(), Vec::new());
    for (picture, is_template) in pictures.iter().zip(templates_among(pictures, intent, situation)) {
        if is_template { &mut templates } else { &mut searched }.push(picture.clone());
    }
    let Situation { recipe, matching, .. } = situation;
    let placed = joined(recipe.clone(), matching, &searched, &templates);
    let guess = match templates.first() {
        Some(template) if intent == Intent::Any => Some(Guess {
            picture: template.first.clone(),
            swap: Edit::Rearrange(joined(recipe.clone(), matching, pictures, &[])),
        }),
        _ => None,
    };
    Assignment {
        edit: if is_fresh {
            Edit::Start(placed, Origin::Unsaved)
        } else {
            Edit::Rearrange(placed)
        },
        show: searched.first().map(|picture| picture.first.clone()),
        guess,
    }
}

/// Nothing that the recipe has is replaced.
fn joined(mut recipe: Recipe, matching: Option<&str>, searched: &[Incoming], templates: &[Incoming]) -> Recipe {
    let sources: Vec<_> = searched.iter().map(|picture| picture.source.clone()).collect();
    match searched {
        [first, rest @ ..] if recipe.scene.is_none() => {
            recipe.replace_scene(&first.first.name(), first.first.action());
            if !first.is_single || !rest.is_empty() {
                recipe.pictures = sources.into_iter().collect();
            }
        }
        _ => recipe.add_pictures(&sources),
    }
    let mut matching = matching.map(str::to_owned);
    for Incoming { first, .. } in templates {
        let steps = recipe.use_template(matching.as_deref(), &first.name(), first.action(), true);
        matching = steps.map(|(matching, _)| matching);
    }
    recipe
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Project;
    use crate::project::recipe::SampleRecipe;

    /// Squares, each named for its side and a letter.
    fn bring(project: &mut Project, names: &[&str], intent: Intent) -> Option<Guess> {
        let size_of = |name: &str| [name.trim_end_matches(char::is_alphabetic).parse().unwrap_or(384); 2];
        let picture = |&name: &&str| Incoming {
            source: Source::path(name),
            first: Frame::of_file(name.into(), 0),
            size: Some(size_of(name)),
            is_single: true,
        };
        let recipe = project.recipe();
        let situation = Situation {
            recipe,
            matching: recipe.counted_step(),
            scene_size: recipe.scene.as_deref().map(size_of),
        };
        let assignment = assign(Opened::Pictures(names.iter().map(picture).collect()), intent, situation);
        project.apply(assignment.edit).unwrap();
        assignment.guess
    }

    /// The pictures, and the templates.
    fn roles(project: &Project) -> String {
        let recipe = project.recipe();
        let pictures: Vec<_> = recipe.pictures.paths().map(short_name).collect();
        let pictures = if pictures.is_empty() {
            recipe.scene.clone().unwrap()
        } else {
            pictures.join(" ")
        };
        let templates = recipe
            .matching("match")
            .map(|step| step.templates.join(" "))
            .unwrap_or_default();
        format!("{pictures} | {templates}")
    }

    fn sample() -> Project {
        Project::new(SampleRecipe::Count.recipe(), Origin::File("saved.toml".into()))
    }

    #[test]
    fn a_first_picture_replaces_the_sample_and_takes_no_file_with_it() {
        let mut project = sample();
        assert!(bring(&mut project, &["20a"], Intent::Any).is_none());
        assert_eq!((roles(&project), project.path()), ("20a | ".into(), None));
    }

    #[test]
    fn only_a_lone_small_picture_in_a_drop_and_all_small_ones_in_a_command_are_templates() {
        for (names, intent, expected) in [
            (&["20a", "300a", "250a"][..], Intent::Any, "300a 250a | 20a"),
            (&["20a", "300a", "30a"], Intent::Any, "20a 300a 30a | "),
            (&["900a", "500a", "400a", "300a"], Intent::Any, "900a 500a 400a 300a | "),
            (&["300a", "290a"], Intent::SceneFirst, "300a | 290a"),
            (
                &["300a", "20a", "300b", "30a"],
                Intent::SceneFirst,
                "300a 300b | 20a 30a",
            ),
            (&["900a", "500a", "400a"], Intent::SceneFirst, "900a 500a 400a | "),
        ] {
            let mut project = sample();
            bring(&mut project, names, intent);
            assert_eq!(roles(&project), expected);
        }
    }

    #[test]
    fn a_later_picture_replaces_nothing_and_swap_undoes_a_guess() {
        let mut project = sample();
        bring(&mut project, &["300a", "20a"], Intent::Any);
        bring(&mut project, &["100a"], Intent::Any);
        bring(&mut project, &["100a"], Intent::Any);
        assert_eq!(roles(&project), "300a 100a | 20a");
        bring(&mut project, &["240a"], Intent::Templates);
        let guess = bring(&mut project, &["30a"], Intent::Any).unwrap();
        assert_eq!(roles(&project), "300a 100a | 20a 240a 30a");
        project.apply(guess.swap).unwrap();
        assert_eq!(roles(&project), "300a 100a 30a | 20a 240a");
    }
}
