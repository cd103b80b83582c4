//! `matchlight match`

use std::path::{Path, PathBuf};

use super::{Status, choice, console};
use crate::formats::{self, Output};
use crate::recipe::report::{self, CSV_HEADER, Row};
use crate::recipe::{Action, Engine, MatchStep, Recipe};
use crate::{Alpha, Gpu, Image, MatchPath, MatchSettings, Method, Rect, Result, Threshold};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Arguments {
    /// The picture to search
    scene: PathBuf,
    /// The picture to look for
    #[arg(short, long, required_unless_present = "template_box")]
    template: Option<PathBuf>,
    /// Cut the template from -t, or else from the scene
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
    /// Save the score map: .npy and .tif as values, .png as a coloured picture
    #[arg(long, value_name = "OUT")]
    map: Option<PathBuf>,
    /// Save the scene with the matches drawn on it
    #[arg(long, value_name = "OUT")]
    annotate: Option<PathBuf>,
    /// Print a JSON array instead of CSV
    #[arg(long)]
    json: bool,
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
        }
    }

    fn recipe(&self) -> Recipe {
        let mut recipe = Recipe::default();
        let scene = recipe.push("scene", Action::file(&self.scene));
        let mut template = recipe.push("template", Action::file(self.template.as_ref().unwrap_or(&self.scene)));
        if let Some(rect) = self.template_box {
            template = recipe.push("box", Action::Crop { input: template, rect });
        }
        let mut step = MatchStep::new(scene.clone(), template, self.settings());
        step.mask = self.mask.as_ref().map(|mask| recipe.push("mask", Action::file(mask)));
        recipe.push("match", Action::Match(step));
        recipe.scene = Some(scene);
        recipe
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let recipe = arguments.recipe();
    arguments.settings().check()?;
    for output in [&arguments.map, &arguments.annotate].into_iter().flatten() {
        console::check_output(output, recipe.files())?;
    }
    let engine = Engine::evaluate(&Gpu::new()?, &recipe);
    let matched = engine.matched("match")?;
    matched.notes().for_each(console::note);
    let file = arguments.scene.to_string_lossy();
    let template = arguments.template.as_ref().unwrap_or(&arguments.scene).to_string_lossy();
    let rows = matched.listing.matches.iter().map(|found| Row { file: &file, page: 0, template: &template, found });
    console::data(&match arguments.json {
        true => format!("{:#}\n", rows.map(|row| row.json()).collect::<serde_json::Value>()),
        false => rows.fold(CSV_HEADER.to_owned(), |text, row| text + &row.csv()),
    })?;
    if let Some(path) = &arguments.map {
        save_map(&engine.download("match")?, path)?;
    }
    if let Some(path) = &arguments.annotate {
        console::save(&report::annotate(&engine.download("scene")?, &matched.listing.matches)?, path)?;
    }
    if !matched.listing.matches.is_empty() {
        return Ok(Status::Success);
    }
    if let Some(best) = matched.listing.near_misses.first() {
        console::note(format!("no match. The best score is {:.4}, at {},{}. Try --threshold auto or --best.", best.score, best.x, best.y));
    }
    Ok(Status::NoMatch)
}

fn save_map(map: &Image, path: &Path) -> Result<()> {
    if !matches!(Output::of(path)?, Output::Picture(_)) {
        return console::save(map, path);
    }
    let (picture, (low, high)) = formats::colour_mapped(map)?;
    formats::write(&picture, path)?;
    let (name, low, high) = (path.display(), low as f32, high as f32);
    console::note(format!("{name} is a colour-mapped picture, from {low} (dark) to {high} (light). Use .tif or .npy for the values."));
    Ok(())
}
