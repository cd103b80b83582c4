//! Selection networks for small footprints, written out as WGSL.

use std::collections::BTreeMap;

use matchlight_gpu::{Dispatch, Job};
use parking_lot::Mutex;

use super::footprint::Footprint;
use super::gates::Network;
use crate::neighbourhood::Block;

pub const MAX_SIDE: u32 = 5;
/// The networks' source, by channels and rows. Writing them takes longer than a GPU takes to run them.
static SHARED_MEDIANS: Mutex<BTreeMap<[u32; 2], String>> = Mutex::new(BTreeMap::new());

/// `sort_row` and `choose`, for `network.wgsl`.
fn networks(footprint: &Footprint, rank: usize, is_transposed: bool) -> String {
    let (side, count) = (footprint.side() as usize, footprint.count() as usize);
    let is_box = count == side * side;
    let is_extreme = rank == 0 || rank == count - 1;
    let is_box_median = is_box && side == 3 && rank == count / 2;

    let mut row = Network::default();
    let mut taps: Vec<_> = (0..side).map(|x| row.input(format!("taps[{x}]"))).collect();
    if is_box_median {
        taps = row.sort(taps);
    } else if is_box && is_extreme {
        taps = vec![row.select(taps, rank.min(side - 1)); side];
    }

    let mut window = Network::default();
    let rows: Vec<Vec<_>> = (0..side)
        .map(|y| (0..side).map(|x| window.input(format!("row{y}[{x}]"))).collect())
        .collect();
    let chosen = if is_box_median {
        // With rows and columns sorted, the median lies on the rising diagonal.
        let diagonal = (0..3)
            .map(|x| window.select(rows.iter().map(|row| row[x]).collect(), 2 - x))
            .collect();
        window.select(diagonal, 1)
    } else if is_box && is_extreme {
        window.select(rows.iter().map(|row| row[0]).collect(), rank.min(side - 1))
    } else {
        let offset = |place: usize| place as i32 - side as i32 / 2;
        let covered = (0..side * side).filter(|cell| {
            let (along, across) = (offset(cell % side), offset(cell / side));
            if is_transposed {
                footprint.covers(across, along)
            } else {
                footprint.covers(along, across)
            }
        });
        window.select(covered.map(|cell| rows[cell / side][cell % side]).collect(), rank)
    };

    let sorted = taps
        .iter()
        .map(|wire| format!("w{wire}"))
        .collect::<Vec<_>>()
        .join(", ");
    let arguments = (0..side)
        .map(|y| format!("row{y}: Taps"))
        .collect::<Vec<_>>()
        .join(", ");
    format!(
        "fn sort_row(taps: Taps) -> Taps {{\n{}    return Taps({sorted});\n}}\n\
         fn choose({arguments}) -> vec4u {{\n{}    return w{chosen};\n}}",
        row.body(&taps),
        window.body(&[chosen])
    )
}

/// `sort_run` and `choose_all` for the median of a 5×5 box, in which neighbours share their merges (after Adams, 2021).
fn shared_medians(channels: usize, rows: usize) -> String {
    let mut run = Network::default();
    let lanes = [0, 1, 2, 3].map(|lane| {
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|tap| run.input(format!("run[{}]", lane + tap * channels)));
        let ([a, b, c, d], unshared) = if (lane / channels).is_multiple_of(2) {
            ([b, c, d, e], a)
        } else {
            ([a, b, c, d], e)
        };
        let (left, right) = (run.merge(&[a], &[b]), run.merge(&[c], &[d]));
        let shared = run.merge(&left, &right);
        run.merge(&shared, &[unshared])
    });

    let mut window = Network::default();
    let sorted: Vec<_> = (0..rows + 4)
        .map(|y| [0, 1, 2, 3, 4].map(|x| window.input(format!("row{y}[{x}]"))))
        .collect();
    let mut medians = Vec::new();
    for six in sorted.windows(6).step_by(2) {
        let (upper, lower) = (window.merge(&six[1], &six[2]), window.merge(&six[3], &six[4]));
        // Whatever the fifth row holds, the median is none of the lowest seven of these twenty, or of the highest.
        let shared = window.merge(&upper, &lower);
        medians.extend([&six[0], &six[5]].map(|unshared| window.median_of_both(&shared[7..13], unshared)));
    }

    let listed = |wires: &[usize]| {
        wires
            .iter()
            .map(|wire| format!("w{wire}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let taps = [0, 1, 2, 3, 4].map(|rank| format!("vec4u({})", listed(&lanes.each_ref().map(|lane| lane[rank]))));
    let arguments = (0..rows + 4)
        .map(|y| format!("row{y}: Taps"))
        .collect::<Vec<_>>()
        .join(", ");
    format!(
        "fn sort_run(run: Run) -> Taps {{\n{}    return Taps({});\n}}\n\
         fn choose_all({arguments}) -> Chosen {{\n{}    return Chosen({});\n}}",
        run.body(&lanes.concat()),
        taps.join(", "),
        window.body(&medians),
        listed(&medians)
    )
}

pub fn record(job: &mut Job, block: &Block, footprint: &Footprint, rank: u32) {
    let layout = block.layout();
    let is_light = footprint.side() == 3 || rank == 0 || rank == footprint.count() - 1;
    let is_wide = is_light && layout.pixel_bytes() == 1;
    let shares_merges = (footprint.side(), footprint.count(), rank) == (5, 25, 12);
    // More rows share more sorts, but take more registers and longer to compile.
    let rows = if job.capabilities().is_software() {
        2
    } else if is_wide {
        footprint.side() / 2 + 1
    } else if shares_merges {
        if layout.pixel_bytes() == 1 { 8 } else { 6 }
    } else {
        4
    };
    let networks = if shares_merges {
        let (mut made, kind) = (SHARED_MEDIANS.lock(), [layout.channels, rows]);
        made.entry(kind)
            .or_insert_with(|| shared_medians(layout.channels as usize, rows as usize))
            .clone()
    } else {
        networks(footprint, rank as usize, is_wide)
    };
    let (shader, per_group) = if is_wide {
        ("rank/network_wide.wgsl", [256, 8 * rows])
    } else {
        ("rank/network.wgsl", [128, 4 * rows])
    };
    job.dispatch(
        block
            .bind_result(block.bind_source(Dispatch::new("network", shader)))
            .define("side", footprint.side())
            .define("rows", rows)
            .define("is_ragged", is_wide && !block.source.layout().width.is_multiple_of(16))
            .define("shares_merges", shares_merges)
            .define("networks", networks)
            .bind("vectors", &block.source.chunks()[0].buffer)
            .cover([layout.width * layout.channels, layout.height], per_group)
            .work(block.samples() * u64::from(20 + footprint.count() * if is_light { 1 } else { 4 })),
    );
}
