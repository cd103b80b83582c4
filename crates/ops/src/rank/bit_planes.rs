//! Any rank under any footprint, by counting bits in sliced planes.

use matchlight_core::Result;
use matchlight_gpu::{Dispatch, Job};

use super::footprint::Footprint;
use crate::neighbourhood::Block;
use crate::sizes::area;

/// The pixels that one word of a plane holds.
const CELL: [u32; 2] = [16, 2];
const MAX_WORDS_IN_REGISTERS: u32 = 32;
/// The most words that slide, for each of four columns.
const MOST_SLIDING_WORDS: u32 = 7;
/// More candidates than this in one thread take a software driver over a second to compile.
const SOFTWARE_WORDS: u32 = 128;

/// The footprint's words for a pixel in an even row and for the one below it, row pair by row pair.
fn sliced(footprint: &Footprint, [words, pairs]: [u32; 2]) -> Vec<[u32; 2]> {
    let [across, down] = footprint.reach().map(|reach| reach as i32);
    let word = |index: u32, parity: i32| {
        let (left, top) = (
            (index % words * CELL[0]) as i32 - across,
            (index / words * CELL[1]) as i32 - down - parity,
        );
        (0..32)
            .map(|bit| u32::from(footprint.covers(left + bit / 2, top + bit % 2)) << bit)
            .sum()
    };
    (0..words * pairs)
        .map(|index| [word(index, 0), word(index, 1)])
        .collect()
}

pub fn record(job: &mut Job, block: &Block, footprint: &Footprint, rank: u32) -> Result<()> {
    let layout = block.layout();
    let (channels, bits, reach) = (layout.channels, 8 * layout.sample.bytes(), footprint.reach());
    let size @ [words, rows] = [(2 * reach[0] + 1).div_ceil(CELL[0]), reach[1] + 1];
    let pairs = [layout.width, layout.height.div_ceil(2)];
    let cells = [pairs[0].div_ceil(CELL[0]) + words, pairs[1] + reach[1]];
    let planes = job.buffer(4 * area(cells) * u64::from(channels * bits))?;
    job.dispatch(
        block
            .bind_source(Dispatch::new("slice", "rank/slice.wgsl"))
            .param("cells", cells)
            .param("reach", reach)
            .bind("planes", &planes)
            .cover(cells, [32, 4])
            .layers(channels * bits / 8)
            .work(100 * area(cells) * u64::from(channels * bits)),
    );

    let select = Dispatch::new("select", "rank/select.wgsl")
        .param("pairs", pairs)
        .param("cells", cells)
        .param("bits", bits)
        .param("rank", rank)
        .bind("planes", &planes)
        .bind("footprint", &job.gpu().upload(&sliced(footprint, size))?)
        .cover(pairs, [32, 4])
        .layers(channels);
    let work_per_plane = block.samples() * area(size) * 10;
    let can_slide = |across: u32| 2 * reach[0] + across <= CELL[0];
    let across = if job.capabilities().is_software() {
        1 << (SOFTWARE_WORDS / (words * rows)).clamp(1, 8).ilog2()
    } else if can_slide(4) && rows <= MOST_SLIDING_WORDS {
        4
    } else {
        1
    };
    let in_registers = select
        .clone()
        .define("across", across)
        .define("slides", can_slide(across))
        .define("words", words)
        .define("pairs", rows)
        .cover(pairs, [32 * across, 4])
        .work(work_per_plane * u64::from(bits));
    let fits_registers = words * rows <= MAX_WORDS_IN_REGISTERS;
    if fits_registers && across == 4 && channels == 1 {
        job.dispatch(
            block
                .bind_result(in_registers)
                .define("packs", true)
                .define("sample", layout.sample),
        );
        return Ok(());
    }

    let key_bytes = 8 * area(pairs) * u64::from(channels);
    let keys = job.buffer(key_bytes)?;
    if fits_registers {
        job.dispatch(in_registers.define("packs", false).bind("keys", &keys));
    } else {
        let select = select.define("packs", false).bind("keys", &keys);
        let select = select
            .define("words", 0_u32)
            .param("footprint_size", size)
            .bind("ranks", &job.buffer(key_bytes)?);
        for known in (0..bits).step_by(2) {
            job.dispatch(
                select
                    .clone()
                    .param("known", known)
                    .work(work_per_plane * u64::from(known + 3)),
            );
        }
    }

    job.dispatch(
        block
            .bind_result(Dispatch::new("pack", "rank/unslice.wgsl"))
            .define("sample", layout.sample)
            .param("channels", channels)
            .param("pairs", pairs)
            .bind("keys", &keys)
            .cover([layout.row_bytes().div_ceil(4) as u32, pairs[1]], [64, 4])
            .work(20 * block.samples()),
    );
    Ok(())
}
