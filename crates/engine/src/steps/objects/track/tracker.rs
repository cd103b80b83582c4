//! Gives [`Tracks`] each frame's peaks, measures those that it chooses, and cuts a lone object's new templates.

use std::sync::Arc;

use matchlight_core::objects::tracks::{LOST_BELOW, Renewal, Tracks};
use matchlight_core::objects::{MAX_MATCHES, Objects};
use matchlight_core::{Image, Match, Method, Rect, Result, Threshold, Tracking};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::matching::{self, Scores, Template};
use matchlight_ops::{copy, reference};

use super::Settings;
use super::first_frame::FirstFrame;

/// Each turned or scaled peak has to be refined, so only so many more than the objects are looked at.
const MOST_POSED_LOOK_ALIKES: usize = 64;
/// Exact copies of the template score alike to within this.
const TIE: f32 = 1e-4;

/// What is known of the objects after some frames.
#[derive(Clone)]
pub struct Tracker {
    follows_all: bool,
    first_number: u32,
    tracks: Option<Tracks>,
    renewal: Renewal,
    renewed: Option<Renewed>,
    background: Option<FirstFrame>,
}

/// A template that was cut from a later frame, because the object has changed.
#[derive(Clone)]
struct Renewed {
    template: Arc<Template>,
    /// How far the object's centre lies from this template's.
    offset: [f64; 2],
    first: Image,
    first_mask: Option<Image>,
}

/// What has been found in one frame.
pub(super) struct Search<'a> {
    pub scores: &'a Scores,
    /// The frame's matches, if the tracker [needs them](Tracker::needs_list).
    pub list: Option<&'a Objects>,
    pub template: Option<&'a Template>,
    pub drawn_box: Option<Rect>,
    pub settings: &'a Settings,
}

impl Search<'_> {
    /// The score that an object needs in order to be taken up.
    fn threshold(&self) -> f32 {
        match (self.settings.threshold, self.list.and_then(|list| list.matches.last())) {
            (_, Some(weakest)) => LOST_BELOW.min(0.75 * weakest.score),
            (Threshold::Score(score), None) => score,
            _ => LOST_BELOW,
        }
    }
}

pub(super) fn window_of(found: &Match) -> Rect {
    Rect::new(found.x as u32, found.y as u32, found.width, found.height)
}

impl Tracker {
    /// A tracker that has seen no frame. Its objects are numbered from `first_number`.
    pub fn new(follows_all: bool, first_number: u32) -> Self {
        Self {
            follows_all,
            first_number,
            tracks: None,
            renewal: Renewal::default(),
            renewed: None,
            background: None,
        }
    }

    pub fn objects(&self) -> usize {
        self.tracks.as_ref().map_or(0, |tracks| tracks.objects().count())
    }

    pub fn has_started(&self) -> bool {
        self.tracks.is_some()
    }

    /// Whether it is waiting for the first frame with any matches, which are then the objects.
    pub fn needs_list(&self) -> bool {
        self.follows_all && !self.has_started()
    }

    /// The template to search the next frame with, if that is no longer the recipe's own.
    pub fn renewed_template(&self) -> Option<Arc<Template>> {
        Some(Arc::clone(&self.renewed.as_ref()?.template))
    }

    /// Takes in one more frame, and gives each object's match in it, with its number and status.
    pub(super) async fn follow(&mut self, job: &mut Job, search: &Search<'_>) -> Result<Vec<Match>> {
        let Search {
            scores, list, settings, ..
        } = *search;
        let objects = list.map_or(self.objects(), |list| list.matches.len());
        let most = if settings.find.uses_pose_search() {
            MOST_POSED_LOOK_ALIKES + 2 * objects
        } else {
            MAX_MATCHES
        };
        let lowest = self.tracks.as_ref().map_or(search.threshold(), Tracks::lowest_score);
        let mut peaks = matching::peaks(job, scores, &settings.kinds, lowest, most).await?;
        for peak in &mut peaks {
            self.recentre(peak);
        }
        let mut rows = match &mut self.tracks {
            Some(tracks) => tracks.follow(&peaks),
            None => self.start(search, &peaks),
        };
        // A list has been measured already.
        if list.is_none() {
            let seen: Vec<_> = rows.iter_mut().filter(|found| !found.is_lost()).collect();
            let exact = matching::measured(job, scores, seen.iter().map(|found| **found).collect()).await?;
            for (found, exact) in seen.into_iter().zip(exact) {
                *found = Match {
                    track: found.track,
                    template: found.template,
                    ..exact
                };
                self.recentre(found);
            }
        }
        if let Some(template) = search.template
            && self.has_started()
            && settings.find.is_plain()
        {
            self.review(job, &mut rows, scores.scene(), template).await?;
        }
        if let Some(tracks) = &mut self.tracks {
            tracks.refine(&rows);
        }
        for found in &mut rows {
            found.id = found.track().unwrap_or(0);
        }
        Ok(rows)
    }

    fn recentre(&self, found: &mut Match) {
        if let Some(Renewed {
            offset: [across, down], ..
        }) = self.renewed
        {
            found.center_x += across;
            found.center_y += down;
        }
    }

    fn start(&mut self, search: &Search<'_>, peaks: &[Match]) -> Vec<Match> {
        let threshold = search.threshold();
        let objects = if let Some(list) = search.list {
            list.matches.clone()
        } else {
            let mut ties = peaks.iter().take_while(|peak| peak.score >= peaks[0].score - TIE);
            let drawn = ties.find(|peak| search.drawn_box == Some(window_of(peak)));
            drawn.or(peaks.first()).copied().into_iter().collect()
        };
        let tracks = Tracks::new(&objects, self.first_number, peaks, threshold);
        let rows = tracks.objects();
        if objects
            .first()
            .is_none_or(|best| best.score < threshold && search.list.is_none())
        {
            return rows.map(|found| found.tracked_as(Tracking::Lost)).collect();
        }
        let rows = rows.collect();
        self.tracks = Some(tracks);
        rows
    }

    /// Judges each match by its pixels, and not only by its score.
    async fn review(&mut self, job: &mut Job, rows: &mut [Match], scene: &GpuImage, template: &Template) -> Result<()> {
        let mut background = match self.background.take() {
            Some(background) => background,
            None => FirstFrame::new(scene.download(job).await?, rows),
        };
        for (object, found) in rows.iter_mut().enumerate().filter(|(_, found)| !found.is_lost()) {
            let likeness = match &self.renewed {
                Some(Renewed { first, first_mask, .. }) => {
                    let window = copy::download_part(job, scene, window_of(found)).await?;
                    reference::window(&window, [0, 0], first, first_mask.as_ref(), Method::CcoeffNormed).score as f32
                }
                None => found.score,
            };
            let mut status = found.tracking().unwrap_or(Tracking::Found);
            // What lies outside a mask is background in any case.
            if background.may_hide(object, found, likeness) && template.weights().is_none() {
                let window = copy::download_part(job, scene, window_of(found)).await?;
                status = background.verdict(object, found, &window, likeness)?.unwrap_or(status);
            }
            // A cut from the scene could not be compared with an unlike template, or have its transparent parts.
            if !self.follows_all && template.image().layout().channels == scene.layout().channels {
                status = self.renewal.judge(status, found.score, likeness);
            }
            *found = found.tracked_as(status);
            match (status, &mut self.tracks) {
                (Tracking::Lost, Some(tracks)) => {
                    if self.renewed.take().is_some() {
                        tracks.forget_scores();
                    }
                    tracks.disown(object, background.best_score(object));
                }
                (Tracking::Renewed, Some(tracks)) => {
                    tracks.forget_scores();
                    self.renew(job, found, scene, template).await?;
                }
                _ => {}
            }
        }
        self.background = Some(background);
        Ok(())
    }

    async fn renew(&mut self, job: &mut Job, found: &Match, scene: &GpuImage, template: &Template) -> Result<()> {
        let cut = copy::crop(job, scene, window_of(found))?;
        job.submit().await?;
        let (first, first_mask) = match self.renewed.take() {
            Some(earlier) => (earlier.first, earlier.first_mask),
            None => (template.image().download(job).await?, template.weights()),
        };
        let middle = |start: i32, side: u32| f64::from(start) + f64::from(side - 1) / 2.0;
        let offset = [
            found.center_x - middle(found.x, found.width),
            found.center_y - middle(found.y, found.height),
        ];
        let template = Arc::new(Template::new(cut, template.mask().cloned()));
        self.renewed = Some(Renewed {
            template,
            offset,
            first,
            first_mask,
        });
        Ok(())
    }
}
