//! The flags that measure objects, keep them by what was measured, and count them by zone and class.

use std::path::PathBuf;

use matchlight_core::formats::zones;
use matchlight_core::objects::{Class, Limit, Zone};

use crate::Result;

#[derive(clap::Args)]
#[group(id = "measuring")]
pub struct Arguments {
    /// Add each object's id, its outline's area, diameter, perimeter and axes, whether it is on the border, and its means
    #[arg(long)]
    pub measure: bool,
    /// Count only objects whose value lies in this range, as in area=50:400, where an end may be left out; may be repeated
    #[arg(long, value_name = "COLUMN=FROM:TO")]
    pub keep: Vec<Limit>,
    /// Name the objects whose value lies in this range, as in small:area=0:90; may be repeated. --counts gives each a share
    #[arg(long, value_name = "NAME:COLUMN=FROM:TO")]
    class: Vec<Class>,
    /// Name a part of every picture; may be repeated. --counts gives each a count and a density
    #[arg(long, value_name = "NAME=X,Y,W,H")]
    zone: Vec<Zone>,
    /// Take zones from the polygons of this file
    #[arg(long, value_name = "FILE.geojson")]
    pub zones: Option<PathBuf>,
}

impl Arguments {
    pub fn classes(&self) -> Vec<Class> {
        Class::merged(self.class.iter().cloned())
    }

    pub fn all_zones(&self) -> Result<Vec<Zone>> {
        let from_file = self.zones.as_deref().map(zones::read).transpose()?;
        Ok([self.zone.clone(), from_file.unwrap_or_default()].concat())
    }
}
