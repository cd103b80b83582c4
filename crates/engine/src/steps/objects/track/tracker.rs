//! Gives [`Tracks`] each frame's peaks, measures the one that it chooses, and cuts the object's new templates.

use std::sync::Arc;

use matchlight_core::objects::MAX_MATCHES;
use matchlight_core::objects::tracks::{LOST_BELOW, Renewal, Tracks, Trust};
use matchlight_core::{Image, Match, Method, Rect, Result, Threshold, Tracking};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::matching::{self, Scores, Template};
use matchlight_ops::{copy, reference};

use super::Settings;
use super::first_frame::FirstFrame;
use super::turn::{are_near, turned_matches};

/// Each turned or scaled peak has to be refined, so only so many are looked at.
const MOST_POSED_PEAKS: usize = 66;
/// An object has turned if it then scores this much better.
const GAIN_OF_TURNING: f32 = 0.1;
/// Exact copies of the template score alike to within this.
const TIE: f32 = 1e-4;

/// What is known of the object after some frames.
#[derive(Clone)]
pub struct Tracker {
    pub number: u32,
    tracks: Option<Tracks>,
    /// The last match that was not lost.
    last: Option<Match>,
    trust: Trust,
    renewal: Renewal,
    renewed: Option<Renewed>,
    /// While the object is lost, the renewed template and the first take turns. This is the renewed one, out of turn.
    set_aside: Option<Renewed>,
    background: Option<FirstFrame>,
}

/// A template that was cut from a later frame, because the object has changed.
#[derive(Clone)]
struct Renewed {
    template: Arc<Template>,
    original: Arc<Template>,
    /// How far the object's centre lies from this template's.
    offset: [f64; 2],
    first: Image,
    first_mask: Option<Image>,
}

/// What has been found in one frame.
pub(super) struct Search<'a> {
    pub scores: &'a Scores,
    pub template: Option<&'a Arc<Template>>,
    pub drawn_box: Option<Rect>,
    pub settings: &'a Settings,
}

impl Search<'_> {
    /// The score that an object needs in order to be taken up.
    fn threshold(&self) -> f32 {
        match self.settings.threshold {
            Threshold::Score(score) => score,
            _ => LOST_BELOW,
        }
    }
}

pub(super) fn window_of(found: &Match) -> Rect {
    Rect::new(found.x as u32, found.y as u32, found.width, found.height)
}

impl Tracker {
    /// A tracker that has seen no frame.
    pub fn new(number: u32) -> Self {
        Self {
            number,
            tracks: None,
            last: None,
            trust: Trust::default(),
            renewal: Renewal::default(),
            renewed: None,
            set_aside: None,
            background: None,
        }
    }

    /// The template to search the next frame with, if that is no longer the recipe's own.
    pub fn renewed_template(&self) -> Option<Arc<Template>> {
        Some(Arc::clone(&self.renewed.as_ref()?.template))
    }

    /// Takes in one more frame, and gives the object's match in it. There is none before the frame has any peak.
    pub(super) async fn follow(&mut self, job: &mut Job, search: &Search<'_>) -> Result<Option<Match>> {
        let Search { scores, settings, .. } = *search;
        let most = if settings.find.uses_pose_search() {
            MOST_POSED_PEAKS
        } else {
            MAX_MATCHES
        };
        let lowest = self.tracks.as_ref().map_or(search.threshold(), Tracks::lowest_score);
        let mut peaks = matching::peaks(job, scores, &[0], lowest, most).await?;
        for peak in &mut peaks {
            self.recentre(peak);
        }
        let before = self.tracks.clone();
        let followed = match &mut self.tracks {
            Some(tracks) => Some(tracks.follow(&peaks, self.trust.least_score())),
            None => self.start(search, &peaks),
        };
        let Some((mut found, mut status)) = followed else {
            return Ok(None);
        };
        if let Some(before) = before.filter(|_| self.trust.suspects_a_turn(status, found.score))
            && let Some(turned) = self.follow_turned(job, search, before, &peaks).await?
        {
            (found, status) = turned;
        } else if status != Tracking::Lost {
            status = self.trust.judge(status, found.score, peaks[0].score);
            found = matching::measured(job, scores, vec![found])
                .await?
                .pop()
                .unwrap_or(found);
            self.recentre(&mut found);
            if let Some(template) = search.template.filter(|_| settings.find.is_plain()) {
                status = self.review(job, &found, status, scores.scene(), template).await?;
            }
        }
        // Among the angles that the user has asked for, a turned match is as good as any.
        let is_turned = found.angle != 0.0 && search.settings.at_any_angle.is_some();
        self.trust.learn(status, &found, is_turned);
        if status == Tracking::Lost {
            std::mem::swap(&mut self.renewed, &mut self.set_aside);
        } else if let Some(tracks) = &mut self.tracks {
            tracks.refine(found);
            self.last = Some(found);
            self.set_aside = None;
        }
        Ok(Some(found.on_track(self.number).tracked_as(status)))
    }

    /// Takes the frame in again, with the tracks as they were `before` it, if the object is there at another angle.
    async fn follow_turned(
        &mut self,
        job: &mut Job,
        search: &Search<'_>,
        mut before: Tracks,
        upright: &[Match],
    ) -> Result<Option<(Match, Tracking)>> {
        let renewed = self.renewed.as_ref().map(|renewed| &renewed.original);
        let template = renewed.or(search.template);
        let (Some(settings), Some(template), Some(last)) = (&search.settings.at_any_angle, template, self.last) else {
            return Ok(None);
        };
        let mut turned = turned_matches(job, search.scores.scene(), template, settings, &last).await?;
        let gain = if self.trust.is_turned() { 0.0 } else { GAIN_OF_TURNING };
        turned.retain(|found| {
            let is_as_good = |peak: &Match| peak.score > found.score - gain && are_near(peak, found);
            found.score >= self.trust.least_when_turned() && before.expects(found) && !upright.iter().any(is_as_good)
        });
        let others = upright
            .iter()
            .filter(|peak| !turned.iter().any(|found| are_near(found, peak)));
        let mut peaks: Vec<_> = turned.iter().chain(others).copied().collect();
        peaks.sort_by(|a, b| b.score.total_cmp(&a.score));
        let (found, status) = before.follow(&peaks, self.trust.least_score());
        let is_taken = status == Tracking::Found || (status == Tracking::Doubtful && self.trust.is_turned());
        if !is_taken || !turned.contains(&found) {
            return Ok(None);
        }
        (self.tracks, self.renewed, self.set_aside) = (Some(before), None, None);
        Ok(Some((found, status)))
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

    fn start(&mut self, search: &Search<'_>, peaks: &[Match]) -> Option<(Match, Tracking)> {
        let mut ties = peaks.iter().take_while(|peak| peak.score >= peaks[0].score - TIE);
        let drawn = ties.find(|peak| search.drawn_box == Some(window_of(peak)));
        let object = *drawn.or(peaks.first())?;
        if object.score < search.threshold() {
            return Some((object, Tracking::Lost));
        }
        self.tracks = Some(Tracks::new(object, peaks, search.threshold()));
        Some((object, Tracking::Found))
    }

    /// Judges a match by its pixels, and not only by its score.
    async fn review(
        &mut self,
        job: &mut Job,
        found: &Match,
        mut status: Tracking,
        scene: &GpuImage,
        template: &Arc<Template>,
    ) -> Result<Tracking> {
        let mut background = match self.background.take() {
            Some(background) => background,
            None => FirstFrame::new(scene.download(job).await?, *found),
        };
        let likeness = match &self.renewed {
            Some(Renewed { first, first_mask, .. }) => {
                let window = copy::download_part(job, scene, window_of(found)).await?;
                reference::window(&window, [0, 0], first, first_mask.as_ref(), Method::CcoeffNormed).score as f32
            }
            None => found.score,
        };
        // What lies outside a mask is background in any case.
        if background.may_hide(found, likeness) && template.weights().is_none() {
            let window = copy::download_part(job, scene, window_of(found)).await?;
            status = background.verdict(found, &window, likeness)?.unwrap_or(status);
        }
        // A cut from the scene could not be compared with an unlike template, or have its transparent parts.
        if template.image().layout().channels == scene.layout().channels {
            status = self.renewal.judge(status, found.score, likeness);
        }
        if let Some(tracks) = &mut self.tracks {
            // If the first template fits better again, the renewed one was cut from damaged frames.
            if (status == Tracking::Lost || likeness > found.score) && self.renewed.take().is_some() {
                tracks.forget_scores();
            }
            match status {
                Tracking::Lost => tracks.disown(background.best_score),
                Tracking::Renewed => {
                    tracks.forget_scores();
                    self.renew(job, found, scene, template).await?;
                }
                _ => {}
            }
        }
        self.background = Some(background);
        Ok(status)
    }

    async fn renew(&mut self, job: &mut Job, found: &Match, scene: &GpuImage, template: &Arc<Template>) -> Result<()> {
        let cut = copy::crop(job, scene, window_of(found))?;
        job.submit().await?;
        let (original, first, first_mask) = match self.renewed.take() {
            Some(earlier) => (earlier.original, earlier.first, earlier.first_mask),
            None => (
                Arc::clone(template),
                template.image().download(job).await?,
                template.weights(),
            ),
        };
        let middle = |start: i32, side: u32| f64::from(start) + f64::from(side - 1) / 2.0;
        let offset = [
            found.center_x - middle(found.x, found.width),
            found.center_y - middle(found.y, found.height),
        ];
        let template = Arc::new(Template::new(cut, template.mask().cloned()));
        self.renewed = Some(Renewed {
            template,
            original,
            offset,
            first,
            first_mask,
        });
        Ok(())
    }
}
