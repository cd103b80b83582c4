//! `matchlight match`

use std::path::{Path, PathBuf};

use super::{Status, choice, scan};
use crate::recipe::{Action, MatchStep, Recipe, expand};
use crate::{Alpha, MatchPath, MatchSettings, Method, Rect, Result, Span, Threshold};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Arguments {
    /// The pictures to search: files, folders, patterns or TIFF stacks; `-` reads paths from stdin
    #[arg(value_name = "SCENE", required = true)]
    scenes: Vec<PathBuf>,
    /// The picture to look for, or a folder of them; may be repeated
    #[arg(short, long, required_unless_present = "template_box")]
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

    fn recipe(&self, first_scene: &Path) -> Result<Recipe> {
        let mut recipe = Recipe::default();
        let input = recipe.push("scene", Action::file(first_scene));
        let mut templates = Vec::new();
        for path in if self.template.is_empty() { vec![first_scene.to_owned()] } else { expand(&self.template)? } {
            let file = recipe.push("template", Action::file(&path));
            templates.push(match self.template_box {
                Some(rect) => recipe.push(&path.to_string_lossy(), Action::Crop { input: file, rect }),
                None => file,
            });
        }
        let mask = self.mask.as_ref().map(|mask| recipe.push("mask", Action::file(mask)));
        recipe.scene = Some(input.clone());
        recipe.push(
            "match",
            Action::Match(MatchStep { input, templates, mask, clean_template: false, settings: self.settings() }),
        );
        Ok(recipe)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let frames = scan::scenes(&arguments.scenes)?;
    scan::scan(&arguments.recipe(&frames[0].path)?, &frames, &arguments.outputs)
}
