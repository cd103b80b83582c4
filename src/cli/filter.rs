//! `matchlight filter`

use std::path::PathBuf;

use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::steps::{Action, FilterStep};

use super::{Status, choice, scan};
use crate::{Border, Error, FilterOp, FilterPath, FilterSettings, Result, Shape};

#[derive(clap::Args)]
pub struct Arguments {
    /// The image to filter, or a stack, video, folder or pattern
    input: PathBuf,
    /// The file to write: .tif and .npy keep every value. For many frames, one of those or a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to take from each neighbourhood
    #[arg(long, value_parser = choice::<FilterOp>(), required_unless_present_any = ["percentile", "kernel"])]
    op: Option<FilterOp>,
    /// The footprint's side: up to 255, and odd except for the mean. A footprint file brings its own
    #[arg(long, value_name = "K")]
    size: Option<u32>,
    /// For gaussian, edges and laplace: the standard deviation in pixels
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    sigma: Option<f64>,
    /// The weights for --op kernel: rows of numbers as text, or a one-channel image
    #[arg(long, value_name = "FILE")]
    kernel: Option<PathBuf>,
    /// Take this percentile, 0 to 100, instead of the median
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    percentile: Option<f64>,
    /// The footprint; a file's non-zero pixels are in
    #[arg(long, value_name = "box|cross|disk|FILE", default_value = "box")]
    shape: PathBuf,
    /// What lies beyond the edge
    #[arg(long, value_name = "replicate|reflect|mirror|wrap|constant=V", default_value_t)]
    border: Border,
    /// Force a set of kernels
    #[arg(long, value_parser = choice::<FilterPath>(), default_value_t)]
    path: FilterPath,
}

pub fn run(arguments: &Arguments, reading: Reading) -> Result<Status> {
    let shape = match arguments.shape.to_string_lossy().parse::<Shape>() {
        Err(error) if !arguments.shape.exists() => {
            return Err(Error::input(format!("{error} Or name a footprint file.")));
        }
        shape => shape.ok(),
    };
    let op = arguments.op.unwrap_or(if arguments.kernel.is_some() {
        FilterOp::Kernel
    } else {
        FilterOp::Median
    });
    if op.takes_size() && shape.is_some() && arguments.size.is_none() {
        return Err(Error::input(
            "the footprint has no size. Give an odd one, as in --size 5.",
        ));
    }
    if op.takes_sigma() && arguments.sigma.is_none() {
        return Err(Error::input(format!(
            "--op {op} has no width. Give one in pixels, as in --sigma 2."
        )));
    }
    if (op == FilterOp::Kernel) != arguments.kernel.is_some() {
        return Err(Error::input(
            "--op kernel and --kernel FILE go together. Give both, or neither.",
        ));
    }
    if op.is_linear() && shape.is_none() {
        return Err(Error::input(format!(
            "--op {op} takes no footprint. For weights from a file, use --kernel."
        )));
    }
    if arguments.percentile.is_some() && op != FilterOp::Median {
        return Err(Error::input(format!(
            "--percentile does not go with --op {op}. Use --op median, or leave it out."
        )));
    }
    let defaults = FilterSettings::default();
    let settings = FilterSettings {
        op,
        percentile: arguments.percentile.unwrap_or(defaults.percentile),
        size: arguments.size.unwrap_or(defaults.size),
        sigma: arguments.sigma.unwrap_or(defaults.sigma),
        shape: shape.unwrap_or_default(),
        border: arguments.border,
        path: arguments.path,
        ..defaults
    };
    let frames = scan::scenes(std::slice::from_ref(&arguments.input), &reading)?;
    let mut recipe = Recipe {
        reading,
        ..Recipe::default()
    };
    let input = recipe.push("image", frames[0].action());
    recipe.scene = Some(input.clone());
    let file = arguments
        .kernel
        .as_ref()
        .or(shape.is_none().then_some(&arguments.shape));
    let footprint = file.map(|file| recipe.push("footprint", Action::file(file)));
    recipe.push(
        "filter",
        Action::Filter(FilterStep {
            input,
            footprint,
            settings,
        }),
    );
    scan::transform(&recipe, frames, arguments.output.clone(), scan::Outputs::default())
}
