//! The pictures and recipes that are built in.

use matchlight_core::choice::read_by_name;
use matchlight_core::{Image, Rect, Result, Threshold, formats};
use matchlight_ops::{FilterOp, FilterSettings, MatchSettings, Span};
use strum::{Display, IntoStaticStr, VariantArray};

use super::{Recipe, drawn};
use crate::project::Source;
use crate::steps::blobs::{BlobSettings, GreyLevel};
use crate::steps::{Action, AlignStep, BlobsStep, CropStep, FilterStep, MatchStep, MathStep, OrbitalStep};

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
    Nuclei,
    SparseNuclei,
    OvalNuclei,
    Galaxies,
    GoldenBoard,
    Board,
}

read_by_name!(SampleImage);

impl SampleImage {
    pub fn pages(self) -> u32 {
        if self == Self::Drift { 60 } else { 1 }
    }

    pub fn decode(self, page: u32) -> Result<Image> {
        let stored = formats::decode;
        match self {
            Self::Coins => stored(matchlight_assets::COINS),
            Self::Cat => stored(matchlight_assets::CAT),
            Self::Nuclei => stored(matchlight_assets::NUCLEI),
            Self::SparseNuclei => stored(matchlight_assets::SPARSE_NUCLEI),
            Self::OvalNuclei => stored(matchlight_assets::OVAL_NUCLEI),
            Self::Galaxies => stored(matchlight_assets::GALAXIES),
            Self::Speckled => drawn::speckled(&Self::Coins.decode(0)?),
            Self::GoldenBoard => drawn::board(false),
            Self::Board => drawn::board(true),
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
    Learn,
    Collection,
    Angles,
    Sizes,
    Galaxies,
    Clean,
    Track,
    Math,
    Turned,
    Scaled,
    Differences,
    Orbital,
}

impl SampleRecipe {
    /// An orbital has none.
    pub fn image(self) -> Option<SampleImage> {
        Some(match self {
            Self::Count | Self::Sizes => SampleImage::Coins,
            Self::Learn | Self::Collection => SampleImage::Nuclei,
            Self::Angles => SampleImage::OvalNuclei,
            Self::Galaxies => SampleImage::Galaxies,
            Self::Turned => SampleImage::Keys,
            Self::Scaled => SampleImage::Toolbar,
            Self::Clean => SampleImage::Speckled,
            Self::Math => SampleImage::Cat,
            Self::Track => SampleImage::Drift,
            Self::Differences => SampleImage::Board,
            Self::Orbital => return None,
        })
    }

    pub fn recipe(self) -> Recipe {
        let mut recipe = Recipe::default();
        let Some(image) = self.image() else {
            recipe.scene = Some(recipe.push("crystal", OrbitalStep::default().into()));
            return recipe;
        };
        let mut input = recipe.push(&image.to_string(), Action::sample(image));
        recipe.scene = Some(input.clone());
        if self == Self::Math {
            let inputs = vec![("a".into(), input)];
            recipe.push(
                "math",
                Action::Math(MathStep {
                    expression: "(a.r - luma(a)) * 5".into(),
                    inputs,
                }),
            );
            return recipe;
        }
        if self == Self::Differences {
            push_differences(&mut recipe, input);
            return recipe;
        }
        if self == Self::Collection {
            recipe.pictures = [image, SampleImage::SparseNuclei]
                .map(|sample| Source::Sample { sample })
                .into_iter()
                .collect();
        }
        if let Some(settings) = self.filter() {
            input = recipe.push(
                "filter",
                Action::Filter(FilterStep {
                    input,
                    footprint: None,
                    settings,
                }),
            );
        }
        let templates = self
            .templates(&input)
            .into_iter()
            .map(|template| recipe.push("template", template))
            .collect();
        recipe.push(
            "match",
            Action::Match(MatchStep::of_many(input, templates, None, self.settings())),
        );
        recipe
    }

    fn filter(self) -> Option<FilterSettings> {
        match self {
            Self::Clean => Some(FilterSettings {
                size: 5,
                ..FilterSettings::default()
            }),
            Self::Galaxies => Some(FilterSettings {
                op: FilterOp::Gaussian,
                ..FilterSettings::default()
            }),
            _ => None,
        }
    }

    fn templates(self, input: &str) -> Vec<Action> {
        let cut = |rect| {
            Action::Crop(CropStep {
                input: input.into(),
                rect,
            })
        };
        let rect = match self {
            Self::Scaled => return vec![Action::sample(SampleImage::Icon)],
            Self::Learn => {
                return [
                    Rect::new(121, 145, 20, 19),
                    Rect::new(108, 199, 20, 22),
                    Rect::new(216, 151, 19, 22),
                ]
                .map(cut)
                .into();
            }
            Self::Collection => Rect::new(108, 199, 20, 22),
            Self::Angles => Rect::new(271, 149, 80, 44),
            Self::Galaxies => Rect::new(601, 267, 15, 15),
            Self::Turned => Rect::new(36, 46, 110, 49),
            Self::Track => Rect::new(158, 90, 48, 46),
            _ => Rect::new(182, 102, 48, 46),
        };
        vec![cut(rect)]
    }

    fn settings(self) -> MatchSettings {
        let auto = MatchSettings {
            threshold: Threshold::Auto,
            ..MatchSettings::default()
        };
        let from = |score| MatchSettings {
            threshold: Threshold::Score(score),
            ..MatchSettings::default()
        };
        match self {
            Self::Collection | Self::Galaxies => from(0.6),
            Self::Angles => MatchSettings {
                angles: Some(Span::new(-90.0, 90.0)),
                overlap: 0.2,
                ..from(0.65)
            },
            Self::Sizes => MatchSettings {
                scales: Some(Span::new(0.8, 1.7)),
                ..from(0.6)
            },
            Self::Turned => MatchSettings {
                angles: Some(Span::new(-180.0, 180.0)),
                ..auto
            },
            Self::Scaled => MatchSettings {
                scales: Some(Span::new(1.0, 3.0)),
                ..auto
            },
            Self::Learn => MatchSettings { learn: true, ..auto },
            Self::Track => MatchSettings { track: true, ..auto },
            _ => auto,
        }
    }
}

/// Lists where `board` differs from the golden one.
fn push_differences(recipe: &mut Recipe, board: String) {
    let golden = recipe.push("golden", Action::sample(SampleImage::GoldenBoard));
    let align = AlignStep {
        input: board,
        reference: golden.clone(),
        ..AlignStep::default()
    };
    let inputs = vec![("a".into(), recipe.push("align", align.into())), ("b".into(), golden)];
    // What the aligned picture does not cover is 0, and is no difference.
    let expression = "abs(a - b) * (a > 0)".into();
    let input = recipe.push("difference", MathStep { expression, inputs }.into());
    let settings = BlobSettings {
        threshold: GreyLevel::Given(40.0),
        min_area: 8,
        ..BlobSettings::default()
    };
    recipe.push(
        "blobs",
        BlobsStep {
            input,
            settings,
            ..BlobsStep::default()
        }
        .into(),
    );
}
