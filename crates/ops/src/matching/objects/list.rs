//! Turns scored proposals into a table of objects, whose outlines share no pixel.

use std::sync::Arc;

use matchlight_core::objects::contour::Contours;
use matchlight_core::objects::{MAX_MATCHES, Objects, Selection};
use matchlight_core::{Image, Match, Method, Rect, Result, Threshold};
use matchlight_gpu::GpuImage;

use super::doubt::doubt;
use super::heat::Heat;
use super::model::Model;
use super::propose::{Proposal, Proposals};
use super::score::PRESENT;
use super::taken::Taken;
use crate::matching::matcher::Scoring;
use crate::matching::{MatchPath, Scores};
use crate::network::NetworkPath;

/// The chance from which an automatic threshold counts.
const THRESHOLD: f32 = 0.5;
/// Less likely proposals are not even near misses, unless a threshold asks for them.
const FLOOR: f32 = 0.02;

/// One model, and what has been proposed with its examples.
#[derive(Clone)]
pub struct Search {
    pub model: Arc<Model>,
    pub proposals: Arc<Proposals>,
}

struct Candidate<'a> {
    proposal: &'a Proposal,
    search: usize,
    chance: f32,
}

/// The kind whose examples a proposal is most like, among those that the picture has.
fn kind_of(candidate: &Candidate<'_>, searches: &[Search], is_present: &[bool]) -> usize {
    let (own, look) = (&searches[candidate.search], &candidate.proposal.look);
    let likeness = |search: &Search| {
        let [from, to] = [own, search].map(|search| search.proposals.grid.token[0] * search.proposals.grid.token[1]);
        search.model.likeness(look, look.log_area + (from / to).ln() as f32)
    };
    let present = searches
        .iter()
        .zip(is_present)
        .filter(|(_, is_present)| **is_present && !candidate.proposal.is_example);
    let rated = present.map(|(search, _)| (likeness(search), search.model.kind));
    rated
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(own.model.kind, |(_, kind)| kind)
}

/// A maximum is left to a later stage, which knows the limits. `picture` is the scene's size.
pub fn list(searches: &[Search], selection: &Selection, near_misses: usize, picture: [u32; 2]) -> Objects {
    let is_auto = selection.threshold == Threshold::Auto;
    let threshold = if is_auto {
        Some(THRESHOLD)
    } else {
        selection.fixed_threshold()
    };
    let presences: Vec<_> = searches
        .iter()
        .map(|search| search.model.presence(&search.proposals))
        .collect();
    let any_is_present = presences.iter().any(|presence| *presence >= PRESENT[0]);
    let is_present: Vec<_> = presences
        .iter()
        .map(|presence| *presence >= PRESENT[0] || !is_auto || !any_is_present)
        .collect();

    let mut candidates = Vec::new();
    for (search, Search { model, proposals }) in searches.iter().enumerate().filter(|(index, _)| is_present[*index]) {
        candidates.extend(
            proposals
                .each
                .iter()
                .zip(&proposals.scores)
                .map(|(proposal, &score)| Candidate {
                    proposal,
                    search,
                    chance: model.chance(&proposal.look, score),
                }),
        );
    }
    candidates.retain(|candidate| candidate.chance >= FLOOR.min(threshold.unwrap_or(0.0)));
    candidates.sort_by(|a, b| b.chance.total_cmp(&a.chance));

    let (mut taken, mut counted) = (Taken::new(picture), Taken::new(picture));
    let mut objects = Objects {
        method: Method::Objects,
        threshold,
        ..Objects::default()
    };
    objects.measurements.picture = picture;
    for candidate in &candidates {
        let Some(outline) = taken.claim(&candidate.proposal.outline, 0.5) else {
            continue;
        };
        let found = Match {
            score: (candidate.chance * 1e4).round() / 1e4,
            template: kind_of(candidate, searches, &is_present),
            ..Match::bounding(outline.bounds(), outline.centroid())
        };
        if threshold.is_some_and(|threshold| found.score < threshold) {
            objects.near_misses.push(found);
        } else if objects.matches.len() == MAX_MATCHES {
            objects.is_cut_off = true;
        } else {
            let id = objects.matches.len() as u32 + 1;
            counted.add(&outline);
            objects.matches.push(Match { id, ..found });
            objects.measurements.set_outline(id, outline);
        }
    }
    if is_auto {
        let kinds = searches.iter().map(|search| search.model.kind + 1).max().unwrap_or(0);
        objects.doubts = (0..kinds).map(|kind| doubt(&objects, kind, &counted)).collect();
    }
    objects
        .near_misses
        .truncate(near_misses.max(usize::from(objects.matches.is_empty())));
    if is_auto && !any_is_present {
        objects.disown(near_misses, presences.iter().any(|presence| *presence >= PRESENT[1]));
    }
    objects
}

/// How like an example's centre each pixel of the searched `region` is.
pub fn heatmap(all: &[Arc<Proposals>], region: Rect) -> Result<Image> {
    Heat::greatest(
        &all.iter()
            .map(|proposals| (&proposals.heat, proposals.grid))
            .collect::<Vec<_>>(),
        region,
    )
}

impl Scores {
    /// Scores that are only for show, since objects come from their proposals.
    pub fn of_objects(scene: &GpuImage, heatmap: GpuImage, region: Rect, path: NetworkPath) -> Self {
        Self {
            scoring: Scoring {
                heatmap,
                templates: Vec::new(),
                path: MatchPath::of_network(path),
                path_name: path.into(),
                chance: None,
                range: None,
            },
            scene: scene.clone(),
            sizes: Vec::new(),
            centre: region.origin().map(f64::from),
            method: Method::Objects,
            notes: Vec::new(),
            contours: Contours::default(),
            scene_cache: None,
            prepared: Arc::default(),
        }
    }
}

impl MatchPath {
    /// The path of a correlation that computes as this one does.
    fn of_network(path: NetworkPath) -> Self {
        match path {
            NetworkPath::MatrixLayers => Self::Matrix,
            NetworkPath::TiledLayers => Self::Direct,
            NetworkPath::HostLayers => Self::Cpu,
        }
    }
}
