//! What a device keeps from one search to the next of its kind. It saves work, and changes no list.
//!
//! In a drag, a folder, a video or a program's loop, each search is listed as the last one was. So a search fetches what
//! that list needed in its map's own submission, and no caller has to say what will follow. A search with
//! the same sizes also takes the last one's route and launches, and one over poses with the same template its model.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use matchlight_core::pixels::Layout;
use matchlight_gpu::Job;
use parking_lot::Mutex;

use super::FindSettings;
use super::correlate::{MapLaunches, Routes};
use super::matcher::ListRequest;
use super::pose::KeptModel;

const SPARE_PLACES: usize = 4;

#[derive(Default)]
pub struct Prepared {
    pub routes: Routes,
    pub launches: MapLaunches,
    pub last_model: KeptModel,
    last_list: Mutex<Option<ListRequest>>,
    /// The most peaks that a template needed measured: in the last list, and so far in the next.
    places: AtomicU32,
    places_so_far: AtomicU32,
}

impl Prepared {
    /// The template's size and the pictures' are no part of the kind, since they change in a drag and in a folder.
    pub fn of(job: &Job, scene: Layout, settings: &FindSettings) -> Arc<Self> {
        let kind = (scene.resized([1, 1]), settings.method(), settings.has_poses());
        job.gpu().memo(kind)
    }

    pub fn last_list(&self) -> Option<ListRequest> {
        *self.last_list.lock()
    }

    pub fn note_list(&self, request: Option<ListRequest>) {
        *self.last_list.lock() = request;
        if request.is_some() {
            self.places
                .store(self.places_so_far.swap(0, Ordering::Relaxed), Ordering::Relaxed);
        }
    }

    /// How many of its best peaks a template is likely to need measured, with some to spare. It is rounded up, so that
    /// pictures with slightly different counts get the same launches.
    pub fn expected_places(&self) -> usize {
        let last = self.places.load(Ordering::Relaxed) as usize;
        (last + last / 16 + SPARE_PLACES).next_multiple_of((last.next_power_of_two() / 8).max(SPARE_PLACES))
    }

    pub fn note_places(&self, count: u32) {
        self.places_so_far.fetch_max(count, Ordering::Relaxed);
    }
}
