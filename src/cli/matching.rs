//! `matchlight match`

use std::path::{Path, PathBuf};

use super::{Status, choice, console, scan};
use crate::project::recipe::{Action, MatchStep, Recipe, Step};
use crate::project::{expand, frames_of, roles};
use crate::{Alpha, Error, MatchPath, MatchSettings, Method, Rect, Result, Span, Threshold};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Arguments {
    /// The pictures to search: files, folders, patterns or TIFF stacks; `-` reads paths from stdin
    #[arg(value_name = "SCENE", required = true)]
    scenes: Vec<PathBuf>,
    /// The picture to look for, or a folder of them; may be repeated [default: the smaller of the SCENEs]
    #[arg(short, long)]
    template: Vec<PathBuf>,
    /// Cut the template from -t, or else from the first scene
    #[arg(long, value_name = "X,Y,W,H")]
    template_box: Option<Rect>,
    /// How windows are scored
    #[arg(long, value_parser = choice::<Method>(), default_value_t)]
    method: Method,
    /// The worst score that counts, or `auto` [default: 0.8 for ccoeff-normed; other methods list their best]
    #[arg(long, value_name = "X|auto", allow_hyphen_values = true, conflicts_with = "best")]
    threshold: Option<Threshold>,
    /// List at most this many
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max: Option<u32>,
    /// List the single best, whatever its score
    #[arg(long)]
    best: bool,
    /// Drop a match that overlaps a better one by more than this (intersection over union)
    #[arg(long, default_value_t = MatchSettings::default().overlap, allow_hyphen_values = true)]
    overlap: f64,
    /// Search only this part of the scene
    #[arg(long, value_name = "X,Y,W,H")]
    region: Option<Rect>,
    /// Compare luma, even if both pictures have colour
    #[arg(long, alias = "gray")]
    grey: bool,
    /// Count only the template pixels that are non-zero here; a float mask weights them
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// What alpha means
    #[arg(long, value_parser = choice::<Alpha>(), default_value_t)]
    alpha: Alpha,
    /// Force a set of kernels
    #[arg(long, value_parser = choice::<MatchPath>(), default_value_t)]
    path: MatchPath,
    /// Turn the template through these degrees, counter-clockwise, as in -180:180
    #[arg(long, value_name = "FROM:TO", allow_hyphen_values = true)]
    angles: Option<Span>,
    /// Resize the template by these factors, as in 0.5:2
    #[arg(long, value_name = "FROM:TO", allow_hyphen_values = true)]
    scales: Option<Span>,
    /// Score every angle and scale at full resolution, which is slow
    #[arg(long)]
    exhaustive: bool,
    /// Follow one object through the frames, and add a `status` column
    #[arg(long)]
    track: bool,
    #[command(flatten)]
    outputs: scan::Outputs,
}

impl Arguments {
    fn settings(&self) -> MatchSettings {
        MatchSettings {
            method: self.method,
            threshold: if self.best { Threshold::Best } else { self.threshold.unwrap_or_default() },
            max: self.max,
            overlap: self.overlap,
            grey: self.grey,
            alpha: self.alpha,
            path: self.path,
            region: self.region,
            angles: self.angles,
            scales: self.scales,
            exhaustive: self.exhaustive,
            track: self.track,
        }
    }

    fn recipe(&self, first_scene: &Path, files: Vec<PathBuf>) -> Recipe {
        let mut recipe = Recipe::default();
        let input = recipe.push("scene", Action::file(first_scene));
        let mut templates = Vec::new();
        for path in files {
            let file = recipe.push("template", Action::file(&path));
            templates.push(match self.template_box {
                Some(rect) => recipe.push(&path.to_string_lossy(), Action::Crop { input: file, rect }),
                None => file,
            });
        }
        let mask = self.mask.as_ref().map(|mask| recipe.push("mask", Action::file(mask)));
        recipe.scene = Some(input.clone());
        recipe.push("match", Action::Match(MatchStep::of_many(input, templates, mask, self.settings())));
        recipe
    }
}

/// The scenes and the templates among some pictures, told apart by size.
fn by_size(pictures: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let no_template = || Error::input("there is no template. Name one with -t, or cut one with --template-box.");
    if pictures.len() < 2 {
        return Err(no_template());
    }
    let recipe = roles::match_by_size(pictures)?.ok_or_else(no_template)?;
    let (templates, scenes): (Vec<_>, Vec<_>) = recipe.steps.iter().partition(|step| recipe.is_template(&step.name));
    let files =
        |steps: Vec<&Step>| steps.iter().filter_map(|step| step.action.path()).map(PathBuf::from).collect::<Vec<_>>();
    let templates = files(templates);
    let names: Vec<_> = templates.iter().map(|path| path.to_string_lossy()).collect();
    console::note(format!("going by their sizes, looking for {}. To choose, use -t.", names.join(", ")));
    let pictures: Vec<_> = recipe.pictures.paths().map(PathBuf::from).collect();
    Ok((if pictures.is_empty() { files(scenes) } else { pictures }, templates))
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let sources = scan::sources(&arguments.scenes)?;
    let (scenes, mut templates) = match (&arguments.template[..], arguments.template_box) {
        ([], None) => by_size(&sources)?,
        (named, _) => (sources, expand(named)?),
    };
    let frames = frames_of(&scenes)?;
    if templates.is_empty() {
        templates.push(frames[0].path.clone());
    }
    scan::scan(&arguments.recipe(&frames[0].path, templates), None, &frames, &arguments.outputs)
}
