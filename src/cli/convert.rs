//! `matchlight convert`

use std::path::PathBuf;

use matchlight_core::formats::{self, Guard, Output, StackWriter};
use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::{Reading, Recipe};

use super::{Status, console, scan};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The image to read
    input: PathBuf,
    /// The file to write: .tif and .npy keep every value
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The page of a stack or video, from 0 [default: the first]
    #[arg(long, value_name = "N")]
    page: Option<u32>,
    /// Save every page, or a folder's every picture, as one .tif or .npy
    #[arg(long, conflicts_with = "page")]
    all_pages: bool,
}

pub fn run(arguments: &Arguments, reading: Reading) -> Result<Status> {
    let Arguments {
        input,
        output,
        page,
        all_pages,
    } = arguments;
    let frames = match page {
        Some(page) => vec![Frame::of_file(input.clone(), *page)],
        None => scan::scenes(std::slice::from_ref(input), &reading)?,
    };
    let destination = console::claim_image(
        &mut Guard::default().reading(frames.iter().map(|frame| &frame.path)),
        output,
    )?;
    let (wanted, mut notes) = (reading.wanted(), console::Notes::default());
    let outline = Recipe {
        reading,
        ..Recipe::default()
    }
    .info_of(&frames);
    let read = |frame: &Frame, notes: &mut console::Notes| {
        let page = frame.read(&wanted)?;
        let all = page.about.notes.iter().map(String::as_str).chain(frame.note.as_deref());
        all.for_each(|note| notes.say(note));
        Ok::<_, Error>(page.image)
    };
    if !all_pages || frames.len() == 1 {
        formats::write_like(&read(&frames[0], &mut notes)?, &outline, &destination)?
            .into_iter()
            .for_each(console::note);
        if frames.len() > 1 {
            console::note(format!(
                "only the first of {} pages is saved. Add --page N, or --all-pages.",
                frames.len()
            ));
        }
        return Ok(Status::Success);
    }
    if !Output::of(output)?.holds_stacks() {
        return Err(Error::input(format!("there are {} frames. Use .tif or .npy.", frames.len())).writing(output));
    }
    let mut stack = StackWriter::new(destination, outline);
    for frame in &frames {
        match read(frame, &mut notes) {
            Ok(image) => pollster::block_on(stack.add(image))?,
            Err(error) => notes.complain(&error),
        }
    }
    let failures = frames.len() - stack.written as usize;
    pollster::block_on(stack.finish())?;
    console::unless_any_failed(failures, frames.len())
}
