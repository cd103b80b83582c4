//! The pictures and recipes that are built in.

use std::io::Cursor;

use strum::{Display, IntoStaticStr, VariantArray};

use super::{Action, MatchStep, Recipe, drawn};
use crate::choice::read_by_name;
use crate::ops::orbital::Slice;
use crate::{FilterSettings, Image, MatchSettings, OrbitalSettings, Rect, Result, Span, Threshold, formats};

/// Credits are in `assets/CREDITS.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum SampleImage {
    Coins,
    Cat,
    Speckled,
    Keys,
    Toolbar,
    Icon,
    Drift,
}

read_by_name!(SampleImage);

impl SampleImage {
    pub fn pages(self) -> u32 {
        if self == Self::Drift { 60 } else { 1 }
    }

    pub fn decode(self, page: u32) -> Result<Image> {
        let stored = |bytes: &[u8]| formats::decode(Cursor::new(bytes), 0);
        match self {
            Self::Coins => stored(include_bytes!("../../../assets/samples/coins.png")),
            Self::Cat => stored(include_bytes!("../../../assets/samples/chelsea.png")),
            Self::Speckled => drawn::speckled(&Self::Coins.decode(0)?),
            Self::Keys => drawn::keys(),
            Self::Toolbar => drawn::toolbar(),
            Self::Icon => drawn::magnifier(),
            Self::Drift => drawn::drifting(&Self::Coins.decode(0)?, page % self.pages()),
        }
    }
}

/// One for each kind of job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum SampleRecipe {
    Count,
    Turned,
    Scaled,
    Clean,
    Math,
    Track,
    Orbital,
}

impl SampleRecipe {
    pub fn recipe(self) -> Recipe {
        let mut recipe = Recipe::default();
        let image = match self {
            Self::Count => SampleImage::Coins,
            Self::Turned => SampleImage::Keys,
            Self::Scaled => SampleImage::Toolbar,
            Self::Clean => SampleImage::Speckled,
            Self::Math => SampleImage::Cat,
            Self::Track => SampleImage::Drift,
            Self::Orbital => {
                let action =
                    Action::Orbital { path: None, settings: OrbitalSettings::default(), slice: Slice::default() };
                recipe.scene = Some(recipe.push("crystal", action));
                return recipe;
            }
        };
        let mut input = recipe.push(&image.to_string(), Action::Sample { image, page: 0 });
        recipe.scene = Some(input.clone());
        let mut settings = MatchSettings { threshold: Threshold::Auto, ..MatchSettings::default() };
        let mut rect = Rect::new(182, 102, 48, 46);
        match self {
            Self::Math => {
                recipe.push(
                    "math",
                    Action::Math { expression: "f32(a.r) - luma(a)".into(), inputs: vec![("a".into(), input)] },
                );
                return recipe;
            }
            Self::Clean => {
                let settings = FilterSettings { size: 5, ..FilterSettings::default() };
                input = recipe.push("filter", Action::Filter { input, footprint: None, settings });
            }
            Self::Turned => (rect, settings.angles) = (Rect::new(36, 46, 110, 49), Some(Span::new(-180.0, 180.0))),
            Self::Scaled => settings.scales = Some(Span::new(1.0, 3.0)),
            Self::Track => (rect, settings.track) = (Rect::new(158, 90, 48, 46), true),
            Self::Count | Self::Orbital => {}
        }
        let template = if self == Self::Scaled {
            Action::Sample { image: SampleImage::Icon, page: 0 }
        } else {
            Action::Crop { input: input.clone(), rect }
        };
        let template = recipe.push("template", template);
        recipe.push("match", Action::Match(MatchStep::new(input, template, settings)));
        recipe
    }
}
