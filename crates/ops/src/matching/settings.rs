//! What a user can choose about a match.

use matchlight_core::choice::{is_default, read_by_name};
use matchlight_core::objects::{Method, Selection, Threshold};
use matchlight_core::{Error, Rect, Result};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::Span;

/// Which kernels compute the scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum MatchPath {
    /// The fastest for these sizes on this adapter.
    #[default]
    Auto,
    /// Exact integer sums, for u8 images with no mask or a binary one.
    Packed,
    /// Direct sums in floats.
    Direct,
    /// Fourier transforms, with exact window sums.
    Fft,
    /// Fourier transforms in f64 on the processor, which `Auto` takes in place of a software driver.
    Cpu,
    /// The exact sums of `Packed`, on the matrix units of a GPU that has them.
    Matrix,
}

read_by_name!(MatchPath);

/// What is done with alpha, in images that [have it](matchlight_core::Image::has_alpha).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Alpha {
    /// The scene's is ignored, and only the template's most opaque pixels count.
    #[default]
    Mask,
    /// Alpha is scored like any channel, as OpenCV does.
    Channel,
    /// Alpha is dropped from the scene and the template.
    Ignore,
}

read_by_name!(Alpha);

/// Whether light and dark may swap along an outline, for [`Method::Shape`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Polarity {
    /// Each edge is lighter on the same side as in the template.
    #[default]
    Same,
    /// Each may be lighter on either side.
    Any,
}

read_by_name!(Polarity);

/// Everything about a match but its images. Start from [`Default`] and set fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "each is a setting")]
pub struct MatchSettings {
    /// How windows are scored.
    pub method: Method,
    /// Which peaks count.
    pub threshold: Threshold,
    /// The most matches to list.
    pub max: Option<u32>,
    /// A match is dropped if it overlaps a better one by more than this, as intersection over union: of their boxes or,
    /// for [`Method::Shape`], of the edges that they have found.
    pub overlap: f64,
    /// Compares luma, even if both images have colour.
    pub grey: bool,
    /// What alpha means.
    pub alpha: Alpha,
    /// Forces a set of kernels.
    pub path: MatchPath,
    /// The part of the scene to search. The score map then covers only that.
    pub region: Option<Rect>,
    /// Turns the template through these degrees, counter-clockwise on screen.
    pub angles: Option<Span>,
    /// Resizes the template by these factors.
    pub scales: Option<Span>,
    /// Whether to look also for the template flipped left to right, as a part that lies face down is.
    #[serde(skip_serializing_if = "is_default")]
    pub mirror: bool,
    /// Which side of an edge must be the lighter, for [`Method::Shape`].
    #[serde(skip_serializing_if = "is_default")]
    pub polarity: Polarity,
    /// For [`Method::Shape`], the share of its strongest edges' contrast that an edge of the template needs, up to 1.
    /// `None` chooses it from the template.
    pub contrast: Option<f32>,
    /// Scores every angle and scale at full resolution, and follows every peak that could reach the threshold. It is
    /// slow, and the yardstick for the pyramid.
    pub exhaustive: bool,
    /// Whether to follow the best match through a sequence of frames, instead of listing all.
    pub track: bool,
    /// Whether to link the matches of a sequence of frames into tracks. See
    /// [`Match::track`](matchlight_core::Match::track).
    #[serde(skip_serializing_if = "is_default")]
    pub track_all: bool,
    /// Takes the templates as examples of one kind of object, learns it, and lists each object once, at any angle. The
    /// threshold is then automatic unless one is given.
    pub learn: bool,
    /// Gives each match its [means](matchlight_core::Match::mean).
    pub means: bool,
    /// Gives each match its means, and a report the columns of its id and of its outline's sizes.
    #[serde(skip_serializing_if = "is_default")]
    pub measure: bool,
    /// Outlines each match with the pretrained network, as [`Method::Objects`] does in any case.
    #[serde(skip_serializing_if = "is_default")]
    pub outlines: bool,
    /// Keeps a literal from listing every field, so that later releases can add some.
    #[doc(hidden)]
    #[serde(skip)]
    pub non_exhaustive: (),
}

impl Default for MatchSettings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            threshold: Threshold::default(),
            max: None,
            overlap: 0.3,
            grey: false,
            alpha: Alpha::default(),
            path: MatchPath::default(),
            region: None,
            angles: None,
            scales: None,
            mirror: false,
            polarity: Polarity::default(),
            contrast: None,
            exhaustive: false,
            track: false,
            track_all: false,
            learn: false,
            means: false,
            measure: false,
            outlines: false,
            non_exhaustive: (),
        }
    }
}

impl MatchSettings {
    #[doc(hidden)]
    pub fn is_by_objects(&self) -> bool {
        self.method == Method::Objects
    }

    /// Whether the templates are examples that a model is made of, and that corrections teach.
    #[doc(hidden)]
    pub fn has_model(&self) -> bool {
        self.learn || self.is_by_objects()
    }

    #[doc(hidden)]
    pub fn has_outlines(&self) -> bool {
        self.outlines || self.is_by_objects()
    }

    #[doc(hidden)]
    pub fn has_poses(&self) -> bool {
        !self.has_model() && (self.angles.is_some() || self.scales.is_some())
    }

    #[doc(hidden)]
    pub fn is_by_shape(&self) -> bool {
        self.scoring_method() == Method::Shape
    }

    #[doc(hidden)]
    pub fn uses_pose_search(&self) -> bool {
        self.has_poses() || self.is_by_shape()
    }

    #[doc(hidden)]
    pub fn mirrors(&self) -> bool {
        self.mirror && !self.has_model()
    }

    #[doc(hidden)]
    pub fn tracks(&self) -> bool {
        self.track || self.track_all
    }

    #[doc(hidden)]
    pub fn selection(&self) -> Selection {
        let threshold = if self.has_model() && self.threshold == Threshold::Default {
            Threshold::Auto
        } else {
            self.threshold
        };
        Selection {
            method: self.scoring_method(),
            threshold,
            max: self.max.filter(|_| threshold != Threshold::Best),
            overlap: self.overlap,
            is_learned: self.learn,
        }
    }

    /// No threshold carries over between a model and a template, and a model has no use for a method or poses.
    #[doc(hidden)]
    pub fn learning(&self, learn: bool) -> Self {
        let Self {
            max,
            overlap,
            grey,
            region,
            means,
            measure,
            outlines,
            track_all,
            ..
        } = *self;
        Self {
            threshold: Threshold::Auto,
            max,
            overlap,
            grey,
            region,
            learn,
            means,
            measure,
            outlines,
            track_all,
            ..Self::default()
        }
    }

    /// Whoever outlines objects wants their sizes too.
    #[doc(hidden)]
    pub fn finding_objects(&self, is_on: bool) -> Self {
        Self {
            method: if is_on { Method::Objects } else { Method::default() },
            overlap: Self::default().overlap,
            measure: is_on,
            outlines: false,
            ..self.learning(false)
        }
    }

    /// No threshold carries over to another method, and what that cannot use is dropped.
    #[doc(hidden)]
    pub fn by_method(&self, method: Method) -> Self {
        let mut settings = Self {
            method,
            threshold: Threshold::Auto,
            ..self.clone()
        };
        if !method.has_own_scale() || method == Method::Objects {
            settings = Self {
                angles: None,
                scales: None,
                track: false,
                ..settings
            };
        }
        if method != Method::Shape {
            settings = Self {
                polarity: Polarity::default(),
                contrast: None,
                ..settings
            };
        }
        settings
    }

    /// A model's scores read like a correlation's.
    #[doc(hidden)]
    pub fn scoring_method(&self) -> Method {
        if self.learn && !self.is_by_objects() {
            Method::CcoeffNormed
        } else {
            self.method
        }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let refuse = |key, message: &str| Err(Error::input(message).of_key(key));
        if !(0.0..=1.0).contains(&self.overlap) {
            return refuse(
                "settings.overlap",
                &format!("an overlap of {} is not possible. Give 0 to 1.", self.overlap),
            );
        }
        if let Some(angles) = self.angles {
            angles
                .check("angles", Span::new(-360.0, 360.0))
                .map_err(|error| error.of_key("settings.angles"))?;
        }
        if let Some(scales) = self.scales {
            scales
                .check("scales", Span::new(0.05, 20.0))
                .map_err(|error| error.of_key("settings.scales"))?;
        }
        if self.has_poses() && !self.method.has_own_scale() {
            let message = format!(
                "angles and scales are searched by ccoeff-normed or shape, not {}. Use one of those, or leave them out.",
                self.method
            );
            return refuse("settings.method", &message);
        }
        if let Some(contrast) = self.contrast.filter(|contrast| !(0.01..=1.0).contains(contrast)) {
            let message = format!("a contrast of {contrast} is not possible. Give a share from 0.01 to 1.");
            return refuse("settings.contrast", &message);
        }
        if self.is_by_objects() && self.track {
            return refuse(
                "settings.track",
                "the objects method finds each frame's objects anew. Track them all, or follow one by another method.",
            );
        }
        if self.learn && self.track {
            return refuse(
                "settings.track",
                "tracking follows one template, and learning counts many. Choose one.",
            );
        }
        if self.track && self.track_all {
            return refuse(
                "settings.track_all",
                "either one object is followed, or all of them. Choose one.",
            );
        }
        if self.max == Some(0) {
            return refuse("settings.max", "a maximum of 0 would list nothing. Give 1 or more.");
        }
        if matches!(self.threshold, Threshold::Score(score) if !score.is_finite()) {
            return refuse(
                "settings.threshold",
                "the threshold is not a number. Give a score such as 0.8.",
            );
        }
        Ok(())
    }

    /// A note for each setting that has no effect on one picture's search.
    #[doc(hidden)]
    pub fn unused(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let usual = Self::default();
        let model = if self.is_by_objects() {
            "the objects method"
        } else {
            "a learned model"
        };
        if self.has_model() && (self.angles, self.scales) != (None, None) {
            notes.push(format!(
                "{model} finds any angle at the examples' size, so angles and scales have no effect."
            ));
        }
        let has_method = self.method != usual.method && !self.is_by_objects();
        if self.has_model() && (has_method || (self.path, self.alpha) != (usual.path, usual.alpha)) {
            notes.push(format!(
                "{model} has scores of its own, so the method, path and alpha have no effect."
            ));
        }
        if self.has_model() && self.mirror {
            notes.push(format!("{model} is not mirrored, so `mirror` has no effect."));
        }
        if self.is_by_objects() && self.overlap != usual.overlap {
            notes.push("outlines share no pixel, so the overlap has no effect.".into());
        }
        if self.measure && !self.has_outlines() {
            notes.push(
                "a box has only its template's size, so no sizes are given. Outline the matches for those.".into(),
            );
        }
        if !self.is_by_shape() && (self.polarity, self.contrast) != (usual.polarity, usual.contrast) {
            notes.push("polarity and contrast have no effect without the shape method.".into());
        }
        if self.exhaustive && !self.uses_pose_search() {
            notes.push("`exhaustive` has no effect without angles or scales.".into());
        }
        if self.path != MatchPath::Auto && self.uses_pose_search() {
            let search = if self.is_by_shape() {
                "shapes"
            } else {
                "angles and scales"
            };
            notes.push(format!(
                "{search} have kernels of their own, so the {} path is not used.",
                self.path
            ));
        }
        if self.threshold == Threshold::Best && self.max.is_some_and(|max| max > 1) {
            notes.push("only the best match is asked for, so the maximum has no effect.".into());
        }
        notes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_is_one_whatever_the_maximum() {
        let settings = MatchSettings {
            threshold: Threshold::Best,
            max: Some(3),
            ..MatchSettings::default()
        };
        assert_eq!(settings.selection().limit(), Some(1));
    }
}
