//! `matchlight project`

use std::path::PathBuf;

use matchlight_core::formats::{self, FileInfo, Guard, Output, StackWriter};
use matchlight_engine::Engine;
use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::steps::projection::{GivenFrames, Project};
use matchlight_ops::projection::Projection;
use strum::{Display, IntoStaticStr, VariantArray};

use super::{Status, choice, console, scan};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Over {
    All,
    Time,
    Depth,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The frames: files, folders, patterns, stacks or videos
    #[arg(value_name = "STACK", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write: .tif and .npy keep every value
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to take of each pixel's values
    #[arg(long, value_parser = choice::<Projection>())]
    op: Projection,
    /// The axis to take away from a stack with times and depths. The other one stays
    #[arg(long, value_parser = choice::<Over>())]
    over: Option<Over>,
}

/// Several files that each have only depths are the times of one stack. Pages with no axis go by the other files', or
/// else by the one that is named.
fn tell_depths_from_times(frames: &mut [Frame], over: Over) {
    if frames.iter().all(|frame| frame.path == frames[0].path) {
        return;
    }
    let states_depths = |pages: &[Frame]| formats::info(&pages[0].path).is_ok_and(|info| info.depths > 1);
    let has_depths = frames.chunk_by(|a, b| a.path == b.path).any(states_depths);
    for pages in frames.chunk_by_mut(|a, b| a.path == b.path) {
        if pages.iter().all(|frame| frame.lane == 0) && (has_depths || over == Over::Depth) {
            (0..).zip(pages).for_each(|(depth, frame)| frame.lane = depth);
        }
    }
}

/// The frames of each picture to be made, and what their file should say.
fn groups(mut frames: Vec<Frame>, over: Option<Over>, like: FileInfo) -> Result<(Vec<Vec<Frame>>, FileInfo)> {
    if let Some(over) = over {
        tell_depths_from_times(&mut frames, over);
    }
    let depths = frames.iter().map(|frame| frame.lane + 1).max().unwrap_or(1);
    let groups: Vec<Vec<_>> = match over {
        _ if depths == 1 => vec![frames],
        Some(Over::All) => vec![frames],
        Some(Over::Time) => (0..depths)
            .map(|lane| frames.iter().filter(|frame| frame.lane == lane).cloned().collect())
            .collect(),
        Some(Over::Depth) => frames.chunk_by(|a, b| a.lane < b.lane).map(<[Frame]>::to_vec).collect(),
        None => {
            return Err(Error::input(
                "the stack has both times and depths. Choose --over time, depth or all, or one --depth.",
            ));
        }
    };
    let (pages, keeps_depths) = (groups.len() as u32, over == Some(Over::Time));
    let interval = if keeps_depths { None } else { like.interval };
    Ok((
        groups,
        FileInfo {
            pages,
            depths: if keeps_depths { pages } else { 1 },
            interval,
            ..like
        },
    ))
}

pub fn run(arguments: &Arguments, reading: Reading) -> Result<Status> {
    let frames = scan::scenes(&arguments.inputs, &reading)?;
    let mut guard = Guard::default().reading(frames.iter().map(|frame| &frame.path));
    let destination = console::claim_image(&mut guard, &arguments.output)?;
    let (wanted, count, mut notes) = (reading.wanted(), frames.len(), console::Notes::default());
    frames
        .iter()
        .filter_map(|frame| frame.note.as_deref())
        .for_each(|note| notes.say(note));
    let over = arguments.over.filter(|_| reading.depth.is_none());
    let like = Recipe {
        reading,
        ..Recipe::default()
    }
    .info_of(&frames);
    let (groups, info) = groups(frames, over, like)?;
    if groups.len() > 1 && !Output::of(&arguments.output)?.holds_stacks() {
        return Err(
            Error::input(format!("there are {} frames. Use .tif or .npy.", groups.len())).writing(&arguments.output),
        );
    }
    let (mut stack, mut failures) = (StackWriter::new(destination.clone(), info.clone()), 0);
    let mut engine = Engine::new(&crate::device::open_gpu()?);
    let handle = engine.handle();
    for group in &groups {
        let project = Project {
            frames: handle.add(GivenFrames(group.clone())),
            channels: wanted.clone(),
            op: arguments.op,
        };
        let projected = match engine.get(&handle.add(project)) {
            Err(error) if groups.len() > 1 && error.kind() == crate::ErrorKind::File => {
                notes.complain(&error);
                failures += group.len();
                continue;
            }
            outcome => outcome?,
        };
        projected.errors.iter().for_each(|error| notes.complain(error));
        failures += projected.errors.len();
        let page = &projected.page;
        page.about.notes.iter().for_each(|note| notes.say(note));
        match groups.len() {
            1 => formats::write_like(&page.image, &info, &destination)?
                .into_iter()
                .for_each(console::note),
            _ => pollster::block_on(stack.add(page.image.clone()))?,
        }
    }
    pollster::block_on(stack.finish())?;
    console::unless_any_failed(failures, count)
}
