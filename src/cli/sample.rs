//! `matchlight sample`

use std::path::{Path, PathBuf};

use matchlight_core::formats::{Guard, atomic};
use matchlight_engine::project::recipe::SampleImage;

use super::{Status, choice, console};
use crate::Result;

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
    let save =
        |page, path: &Path| console::save(&name.decode(page)?, &console::claim_image(&mut Guard::default(), path)?);
    if name.pages() == 1 {
        return save(0, output).map(|()| Status::Success);
    }
    atomic::create_folder(output)?;
    for page in 0..name.pages() {
        save(page, &output.join(format!("frame{page}.png")))?;
    }
    Ok(Status::Success)
}
