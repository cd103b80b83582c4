//! `matchlight blobs`

use std::path::PathBuf;

use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::project::{Source, frames_of};
use matchlight_engine::steps::BlobsStep;
use matchlight_engine::steps::blobs::{BlobSettings, GreyLevel};

use super::{Status, measuring, scan};
use crate::Result;

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Arguments {
    /// The pictures: files, folders, patterns, stacks or videos; `-` reads paths from stdin
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The grey level that a blob's pixels lie above; `otsu` takes it from each picture's histogram
    #[arg(long, value_name = "otsu|LEVEL", default_value = "otsu", allow_hyphen_values = true)]
    threshold: GreyLevel,
    /// Take the pixels below the level instead
    #[arg(long)]
    dark: bool,
    /// Drop blobs of fewer pixels than this
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_area: u32,
    #[command(flatten)]
    measuring: measuring::Arguments,
    #[command(flatten)]
    regions: scan::Regions,
    /// Print one row for each picture, with its count, instead of the blobs
    #[arg(long)]
    counts: bool,
    /// Link each frame's blobs into tracks, and add `status`, `track` and `parent` columns
    #[arg(long)]
    track_all: bool,
    /// Print one row for each track, with its length and speed, instead of the blobs
    #[arg(long, requires = "track_all", conflicts_with = "counts")]
    summary: bool,
    /// Add each frame's time in seconds, as a column
    #[arg(long)]
    times: bool,
    /// Print a JSON array instead of CSV
    #[arg(long)]
    json: bool,
    /// Save all this as a recipe
    #[arg(long, value_name = "FILE")]
    save_recipe: Option<PathBuf>,
}

pub fn run(arguments: Arguments, reading: Reading) -> Result<Status> {
    let Arguments {
        threshold,
        dark,
        min_area,
        counts,
        times,
        json,
        ..
    } = arguments;
    let sources = scan::sources(&arguments.inputs)?;
    let frames = frames_of(&sources, reading.depth)?;
    let mut recipe = Recipe {
        reading,
        ..Recipe::default()
    };
    let input = recipe.push("picture", frames[0].action());
    recipe.scene = Some(input.clone());
    recipe.push(
        "blobs",
        BlobsStep {
            input,
            settings: BlobSettings {
                threshold,
                dark,
                min_area,
            },
            measure: arguments.measuring.measure,
            zones: arguments.measuring.all_zones()?,
            classes: arguments.measuring.classes(),
            keep: arguments.measuring.keep,
            track_all: arguments.track_all,
        }
        .into(),
    );
    if arguments.save_recipe.is_some() && frames.len() > 1 {
        recipe.pictures = sources.into_iter().map(Source::path).collect();
    }
    let outputs = scan::Outputs {
        counts,
        times,
        json,
        summary: arguments.summary,
        regions: arguments.regions,
        recipe: arguments.save_recipe,
        also_read: arguments.measuring.zones,
        ..scan::Outputs::default()
    };
    scan::scan(&recipe, None, &frames, &outputs)
}
