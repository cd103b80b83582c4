//! The pictures and recipes that are built in.

use std::io::Cursor;

use super::{Action, MatchStep, Recipe};
use crate::named::named_enum;
use crate::{Image, MatchSettings, Rect, Result, Threshold, formats};

named_enum! {
    /// Credits are in `assets/CREDITS.md`.
    pub enum SampleImage {
        Coins = "coins",
    }
}

impl SampleImage {
    pub fn decode(self) -> Result<Image> {
        let bytes: &[u8] = match self {
            Self::Coins => include_bytes!("../../assets/samples/coins.png"),
        };
        formats::decode(Cursor::new(bytes), 0)
    }
}

impl Recipe {
    /// One coin cut from a picture of 24, and the match that counts them.
    pub fn coins() -> Self {
        let mut recipe = Self::default();
        let scene = recipe.push("coins", Action::Sample { image: SampleImage::Coins });
        let template = recipe.push("template", Action::Crop { input: scene.clone(), rect: Rect::new(182, 102, 48, 46) });
        let settings = MatchSettings { threshold: Threshold::Auto, ..MatchSettings::default() };
        recipe.push("match", Action::Match(MatchStep::new(scene.clone(), template, settings)));
        recipe.scene = Some(scene);
        recipe
    }
}
