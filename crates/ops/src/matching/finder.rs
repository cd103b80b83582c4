//! How objects are looked for. Each finder has only the settings that apply to it.

use matchlight_core::{Method, Rect};

use super::{Alpha, MatchPath, MatchSettings, Polarity, Span};

/// Everything that decides a search's scores, and nothing that only chooses among them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FindSettings {
    pub finder: Finder,
    pub region: Option<Rect>,
    pub grey: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finder {
    /// Compares whole windows with the template, by one of OpenCV's methods.
    Correlation {
        method: Method,
        path: MatchPath,
        alpha: Alpha,
        poses: Poses,
    },
    /// Compares the directions of edges.
    Shape {
        polarity: Polarity,
        contrast: Option<f32>,
        alpha: Alpha,
        poses: Poses,
    },
    /// Applies a model that was trained on the examples.
    Learned,
    /// Outlines things with the pretrained network, and scores them by the examples.
    Objects,
}

/// The ways in which a template may be turned, scaled and flipped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Poses {
    pub angles: Option<Span>,
    pub scales: Option<Span>,
    pub mirror: bool,
    pub exhaustive: bool,
}

impl FindSettings {
    /// The method whose scale the scores have. A model's scores read like a correlation's.
    pub fn method(&self) -> Method {
        match self.finder {
            Finder::Correlation { method, .. } => method,
            Finder::Shape { .. } => Method::Shape,
            Finder::Learned => Method::CcoeffNormed,
            Finder::Objects => Method::Objects,
        }
    }

    pub fn poses(&self) -> Poses {
        match self.finder {
            Finder::Correlation { poses, .. } | Finder::Shape { poses, .. } => poses,
            Finder::Learned | Finder::Objects => Poses::default(),
        }
    }

    pub fn alpha(&self) -> Alpha {
        match self.finder {
            Finder::Correlation { alpha, .. } | Finder::Shape { alpha, .. } => alpha,
            Finder::Learned | Finder::Objects => Alpha::default(),
        }
    }

    pub fn path(&self) -> MatchPath {
        if let Finder::Correlation { path, .. } = self.finder {
            path
        } else {
            MatchPath::Auto
        }
    }

    pub fn polarity(&self) -> Polarity {
        if let Finder::Shape { polarity, .. } = self.finder {
            polarity
        } else {
            Polarity::default()
        }
    }

    pub fn contrast(&self) -> Option<f32> {
        if let Finder::Shape { contrast, .. } = self.finder {
            contrast
        } else {
            None
        }
    }

    pub fn has_poses(&self) -> bool {
        self.poses().angles.is_some() || self.poses().scales.is_some()
    }

    pub fn uses_pose_search(&self) -> bool {
        self.has_poses() || matches!(self.finder, Finder::Shape { .. })
    }

    /// Whether a match is the template's own window, so that their pixels can be compared one by one.
    pub fn is_plain(&self) -> bool {
        matches!(self.finder, Finder::Correlation { .. }) && !self.has_poses() && !self.poses().mirror
    }
}

impl From<&MatchSettings> for FindSettings {
    /// Settings that do not apply to the chosen finder are left behind.
    fn from(settings: &MatchSettings) -> Self {
        let MatchSettings {
            method,
            path,
            alpha,
            angles,
            scales,
            mirror,
            exhaustive,
            polarity,
            contrast,
            ..
        } = *settings;
        let poses = Poses {
            angles,
            scales,
            mirror,
            exhaustive,
        };
        let finder = match method {
            Method::Objects => Finder::Objects,
            _ if settings.learn => Finder::Learned,
            Method::Shape => Finder::Shape {
                polarity,
                contrast,
                alpha,
                poses,
            },
            _ => Finder::Correlation {
                method,
                path,
                alpha,
                poses,
            },
        };
        Self {
            finder,
            region: settings.region,
            grey: settings.grey,
        }
    }
}
