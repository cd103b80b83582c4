//! `matchlight convert`

use std::path::PathBuf;

use super::{Status, console};
use crate::Result;
use crate::formats::{self, Guard};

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
    let destination = console::claim_image(&mut Guard::default().reading([&arguments.input]), &arguments.output)?;
    console::save(&formats::read(&arguments.input, arguments.page)?, &destination)?;
    Ok(Status::Success)
}
