//! What each track has done, from its first frame to its last.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::FrameMatches;
use crate::objects::Point;

/// One object's way through a movie.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrackSummary {
    /// The file in which the track begins.
    pub path: PathBuf,
    /// The page of that file.
    pub page: u32,
    /// Its kind in that frame, as in [`Match::template`](crate::Match::template).
    pub template: usize,
    /// Its number, as in [`Match::track`](crate::Match::track).
    pub track: u32,
    /// The track whose division it began with.
    pub parent: Option<u32>,
    /// The first frame in which it was seen, counted from its movie's start.
    pub first_frame: u32,
    /// The last such frame.
    pub last_frame: u32,
    /// The number of frames in which it was seen.
    pub points: u32,
    /// The time from the first frame to the last, in `time_unit`.
    pub duration: f64,
    /// The sum of the straight steps between the places where it was seen, in `unit`.
    pub path_length: f64,
    /// The distance from its first place to its last, in `unit`.
    pub displacement: f64,
    /// That of the pixel size, or `px` if there is none.
    pub unit: String,
    /// This is `s` if the file gives its frames' times, and otherwise `frame`.
    pub time_unit: &'static str,
}

impl TrackSummary {
    /// The summaries of all tracks in these frames, which must be in order.
    pub fn of<'a>(frames: impl IntoIterator<Item = &'a FrameMatches>) -> Vec<Self> {
        let mut summaries = Summaries::default();
        frames.into_iter().for_each(|frame| summaries.add(frame));
        summaries.all().cloned().collect()
    }

    /// The path's length over its duration. A track with one point has none.
    pub fn mean_speed(&self) -> Option<f64> {
        (self.duration > 0.0).then(|| self.path_length / self.duration)
    }
}

struct SoFar {
    summary: TrackSummary,
    first: Point,
    last: Point,
    start_time: Option<f64>,
}

/// The tracks so far, by their movie and number.
#[derive(Default)]
pub struct Summaries(BTreeMap<(usize, u32), SoFar>);

impl Summaries {
    pub fn add(&mut self, frame: &FrameMatches) {
        let (size, [movie, time]) = (frame.pixel_size.as_ref(), frame.place_in_movie);
        let length = |from: Point, to: Point| {
            let step = [to[0] - from[0], to[1] - from[1]];
            size.map_or(step[0].hypot(step[1]), |size| size.length_of(step))
        };
        for found in frame.matches.iter().filter(|found| !found.is_lost()) {
            let Some(track) = found.track() else { continue };
            let so_far = self.0.entry((movie, track)).or_insert_with(|| SoFar {
                summary: TrackSummary {
                    path: frame.path.clone(),
                    page: frame.page,
                    template: found.template,
                    track,
                    parent: found.parent(),
                    first_frame: time as u32,
                    last_frame: 0,
                    points: 0,
                    duration: 0.0,
                    path_length: 0.0,
                    displacement: 0.0,
                    unit: size.map_or("px", |size| &size.unit).into(),
                    time_unit: "s",
                },
                first: found.centre(),
                last: found.centre(),
                start_time: frame.time,
            });
            let summary = &mut so_far.summary;
            summary.path_length += length(so_far.last, found.centre());
            summary.displacement = length(so_far.first, found.centre());
            (summary.last_frame, summary.points, so_far.last) = (time as u32, summary.points + 1, found.centre());
            // Times start anew in each file.
            let seconds = frame.time.zip(so_far.start_time).filter(|_| frame.path == summary.path);
            (summary.duration, summary.time_unit) = match seconds {
                Some((now, start)) => (now - start, "s"),
                None => ((summary.last_frame - summary.first_frame).into(), "frame"),
            };
        }
    }

    /// Where a track of this frame's movie began.
    pub fn start_of(&self, frame: &FrameMatches, track: u32) -> Option<Point> {
        Some(self.0.get(&(frame.place_in_movie[0], track))?.first)
    }

    pub fn all(&self) -> impl Iterator<Item = &TrackSummary> {
        self.0.values().map(|so_far| &so_far.summary)
    }
}
