//! The flags on how files are read, which every command takes.

use matchlight_core::formats::Channels;
use matchlight_engine::project::recipe::{Calibration, Reading};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading files")]
pub struct Arguments {
    /// Use these one to four of each picture's channels, counted from 0
    #[arg(long, global = true, value_name = "I,J,...")]
    channels: Option<Channels>,
    /// The one depth of a stack to use, counted from 0
    #[arg(long, global = true, value_name = "Z")]
    depth: Option<u32>,
    /// The size of a pixel, as in 0.65um, or `file` for each file's own. Matches then get their positions in that unit
    #[arg(long, global = true, value_name = "SIZE|file")]
    pixel_size: Option<Calibration>,
}

impl From<Arguments> for Reading {
    fn from(
        Arguments {
            channels,
            depth,
            pixel_size,
        }: Arguments,
    ) -> Self {
        Self {
            channels,
            depth,
            pixel_size,
        }
    }
}
