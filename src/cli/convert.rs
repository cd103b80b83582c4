//! `matchlight convert`

use std::path::PathBuf;

use super::{Status, console};
use crate::{Result, formats};

#[derive(clap::Args)]
pub struct Arguments {
    /// The image to read
    input: PathBuf,
    /// The file to write: .tif and .npy keep every value
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The page of a TIFF stack, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    page: u32,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    console::check_output(&arguments.output, [arguments.input.as_path()])?;
    console::save(&formats::read(&arguments.input, arguments.page)?, &arguments.output)?;
    Ok(Status::Success)
}
