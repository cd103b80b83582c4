//! Every number by which the search saves work. How far a score may sink on the way comes from the template instead,
//! in its [`Profile`](super::Profile). `docs/accuracy.md` gives what these cost in recall.

#[derive(Clone, Copy)]
pub struct Pruning {
    /// Whether the grid lies on a coarse level. Otherwise it lies on the scene's own pixels.
    pub uses_pyramid: bool,
    /// The grid's level sees the template at least this many cells across,
    pub coarse_side: f32,
    /// with at least this many cells,
    pub fewest_cells: usize,
    /// and this share of its contrast.
    pub least_contrast: f32,
    /// If less of a shape's outline shows on it, as with thin lines or texture, the level needs twice the side.
    pub least_outline: f32,
    /// A step of the grid moves the template's rim by this many cells, or by one where there is no blur to forgive it.
    pub rim_step: f32,
    /// Allowed on top of the template's own losses, for noise and sampling.
    pub margin: f32,
    /// No peak below the first is fetched. Those down to the second always are, to tell how near the best came.
    pub faintest_peaks: [f32; 2],
    /// The least and most poses below the threshold that are followed too, for a choice of threshold or of the best
    /// few.
    pub others: [usize; 2],
    /// Peaks are followed in batches, which double from the first size to the second,
    pub batches: [usize; 2],
    /// until one finds nothing new past this share of its best,
    pub leading_share: f32,
    /// where a match is new at this share of the template's radius from the others.
    pub new_place: f32,
    /// Whether a search may stop early. Otherwise every peak that could reach the threshold is followed.
    pub gives_up: bool,
    /// Poses within so many of their level's cells are one.
    pub same_pose: f32,
    /// The number of poses that are kept at one place and size, until finer levels tell them apart.
    pub poses_per_place: usize,
    /// A turn that leaves the template this much like itself is tried on every match.
    pub symmetry_likeness: f32,
    /// What covers part of a match can also shift it on a coarse level. So one that ends within this of the threshold,
    /// or above it, starts again from all sides,
    pub retry_below_threshold: f32,
    /// so many of the grid's cells away,
    pub retry_distance: f32,
    /// unless it scores this well,
    pub unoccluded: f32,
    /// or so many better ones have done so.
    pub most_retried: usize,
}

impl Pruning {
    pub const USUAL: Self = Self {
        uses_pyramid: true,
        coarse_side: 12.0,
        fewest_cells: 24,
        least_contrast: 0.25,
        least_outline: 0.8,
        rim_step: 1.3,
        margin: 0.05,
        faintest_peaks: [0.02, 0.3],
        others: [16, 96],
        batches: [1024, 16_384],
        leading_share: 0.125,
        new_place: 0.25,
        gives_up: true,
        same_pose: 1.5,
        poses_per_place: 4,
        symmetry_likeness: 0.8,
        retry_below_threshold: 0.15,
        retry_distance: 1.5,
        unoccluded: 0.95,
        most_retried: 96,
    };

    pub const EXHAUSTIVE: Self = Self {
        uses_pyramid: false,
        margin: 0.1,
        gives_up: false,
        poses_per_place: usize::MAX,
        retry_below_threshold: 0.0,
        most_retried: 0,
        ..Self::USUAL
    };

    pub fn rim_step_on(&self, level: usize) -> f32 {
        if level == 0 { 1.0 } else { self.rim_step }
    }
}
