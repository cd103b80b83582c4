//! Says which frames are one movie, through which objects are followed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Frame;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlaceInMovie {
    /// The number of its stack, video or folder. Tracks are numbered anew in each.
    pub source: usize,
    /// Each depth and each series of a source is a movie.
    pub movie: usize,
    /// The number of frames before it in that movie.
    pub time: usize,
    pub is_last: bool,
}

#[derive(Default)]
pub struct MoviePlaces(HashMap<(PathBuf, u32), PlaceInMovie>);

impl MoviePlaces {
    /// A file with several frames stands alone, and so does a folder with several single pictures. Any others are one.
    pub fn of(frames: &[Frame]) -> Self {
        let files = || frames.chunk_by(|a, b| a.path == b.path);
        let mut singles = HashMap::<Option<&Path>, usize>::new();
        for pages in files().filter(|pages| pages.len() == 1) {
            *singles.entry(pages[0].path.parent()).or_default() += 1;
        }
        let (mut sources, mut movies, mut places) = (HashMap::new(), HashMap::new(), HashMap::new());
        for pages in files() {
            let path = &*pages[0].path;
            let name = match pages {
                [_] => path.parent().filter(|&folder| singles[&Some(folder)] > 1),
                _ => Some(path),
            };
            let count = sources.len();
            let source = *sources.entry(name).or_insert(count);
            for frame in pages {
                let count = movies.len();
                let (movie, length) = movies.entry((source, frame.series, frame.lane)).or_insert((count, 0));
                let place = PlaceInMovie {
                    source,
                    movie: *movie,
                    time: *length,
                    is_last: false,
                };
                places.insert((frame.path.clone(), frame.page), place);
                *length += 1;
            }
        }
        let lengths: HashMap<_, _> = movies.into_values().collect();
        for place in places.values_mut() {
            place.is_last = place.time + 1 == lengths[&place.movie];
        }
        Self(places)
    }

    pub fn get(&self, path: &Path, page: u32) -> PlaceInMovie {
        self.0.get(&(path.to_owned(), page)).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacks_depths_and_folders_are_movies_and_lone_pictures_are_one() {
        let listed = [
            ("a.tif", 0, 0, [0, 0, 0]),
            ("a.tif", 1, 1, [0, 1, 0]),
            ("a.tif", 2, 0, [0, 0, 1]),
            ("b/1.png", 0, 0, [1, 2, 0]),
            ("b/2.png", 0, 0, [1, 2, 1]),
            ("t1/c.png", 0, 0, [2, 3, 0]),
            ("t2/c.png", 0, 0, [2, 3, 1]),
        ];
        let places = MoviePlaces::of(&listed.map(|(path, page, lane, _)| Frame {
            lane,
            ..Frame::of_file(path.into(), page)
        }));
        for (path, page, _, expected) in listed {
            let place = places.get(path.as_ref(), page);
            assert_eq!([place.source, place.movie, place.time], expected, "{path} {page}");
        }
    }
}
