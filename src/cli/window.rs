//! `matchlight [FILE...]` and `matchlight screenshot`

use std::path::PathBuf;

use matchlight_core::formats::Output;
use matchlight_engine::project::recipe::Reading;

use super::{Status, console};
use crate::Result;
use crate::app::headless;

#[derive(clap::Args)]
pub struct Arguments {
    /// The scene and then templates, or a recipe or wavefunction; without any, the sample
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// The window's size in points
    #[arg(long, value_name = "WxH", default_value = "1280x800", value_parser = super::size)]
    size: [u32; 2],
    /// Pixels a point
    #[arg(long, value_name = "S", default_value_t = 1.0)]
    scale: f32,
}

pub fn screenshot(arguments: &Arguments, reading: Reading) -> Result<Status> {
    Output::of(&arguments.output)?;
    let (picture, recipe) = headless::screenshot(arguments.files.clone(), reading, arguments.size, arguments.scale)?;
    let destination = recipe.guard().reading(&arguments.files).claim(&arguments.output)?;
    console::save(&picture, &destination)?;
    Ok(Status::Success)
}
