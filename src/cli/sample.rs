//! `matchlight sample`

use std::path::PathBuf;

use super::{Status, choice, console};
use crate::Result;
use crate::formats::atomic;
use crate::recipe::SampleImage;

#[derive(clap::Args)]
pub struct Arguments {
    /// The picture
    #[arg(value_parser = choice::<SampleImage>())]
    name: SampleImage,
    /// The file to write, or a folder for the frames of `drift`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(Arguments { name, output }: &Arguments) -> Result<Status> {
    if name.pages() == 1 {
        return console::save(&name.decode(0)?, output).map(|()| Status::Success);
    }
    atomic::create_folder(output)?;
    for page in 0..name.pages() {
        console::save(&name.decode(page)?, &output.join(format!("frame{page}.png")))?;
    }
    Ok(Status::Success)
}
