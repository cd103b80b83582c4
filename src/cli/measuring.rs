//! The flags that measure objects, and keep them by what was measured.

use matchlight_core::objects::Limit;

#[derive(clap::Args)]
#[group(id = "measuring")]
pub struct Arguments {
    /// Add each object's id, its outline's area, diameter, perimeter and axes, whether it is on the border, and its means
    #[arg(long)]
    pub measure: bool,
    /// Count only objects whose value lies in this range, as in area=50:400, where an end may be left out; may be repeated
    #[arg(long, value_name = "COLUMN=FROM:TO")]
    pub keep: Vec<Limit>,
}
