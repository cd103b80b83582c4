//! A shape as the entries of an integral image to add and subtract, in the form that `corners.wgsl` reads.
//!
//! Nearly every corner of a curved outline has one of the other sign next to it. With tables of the image's steps,
//! such a pair is one read.

use matchlight_core::{Image, Rect};

/// Most entries do not count, and are passed over this many at a time.
const RUN: usize = 16;
const RIGHT: u32 = 1;
const DOWN: u32 = 1 << 15;
/// Each table of steps, with the way to the neighbour whose difference it holds.
const STEP_TABLES: [(u32, u32); 2] = [(1 << 30, DOWN), (2 << 30, RIGHT)];

pub fn of_box([width, height]: [u32; 2]) -> Vec<[u32; 4]> {
    vec![[0, height * DOWN + width, width, height * DOWN]]
}

/// How many times each entry counts, row by row, for the non-zero weights of `channel` within `piece`.
fn multiples(mask: &Image, piece: Rect, channel: u32) -> Vec<i8> {
    let (planes, pitch) = (mask.channels() as usize, piece.width as usize + 1);
    let (mut above, mut here) = (vec![0_i8; pitch + 1], vec![0_i8; pitch + 1]);
    let mut multiples = Vec::with_capacity(pitch * (piece.height as usize + 2));
    for y in 0..=piece.height {
        here.fill(0);
        if y < piece.height {
            let row: &[f32] = bytemuck::cast_slice(mask.row(piece.y + y));
            let weights = &row[piece.x as usize * planes + channel as usize % planes..];
            let keep = |(kept, &weight): (&mut i8, &f32)| *kept = i8::from(weight != 0.0);
            // Only the plain case is turned into vectors.
            match planes {
                1 => here[1..pitch].iter_mut().zip(weights).for_each(keep),
                _ => here[1..pitch]
                    .iter_mut()
                    .zip(weights.iter().step_by(planes))
                    .for_each(keep),
            }
        }
        let [upper, lower] = [&above, &here].map(|row| row.iter().zip(&row[1..]).map(|(left, right)| left - right));
        multiples.extend(upper.zip(lower).map(|(upper, lower)| upper - lower));
        std::mem::swap(&mut above, &mut here);
    }
    multiples
}

/// How many reads of an integral image the first channel takes.
pub fn count(mask: &Image) -> usize {
    let multiples = multiples(mask, mask.layout().bounds(), 0);
    multiples
        .iter()
        .map(|times| u32::from(times.unsigned_abs()))
        .sum::<u32>()
        .next_multiple_of(4) as usize
}

pub fn of_mask(mask: &Image, piece: Rect, channel: u32, has_steps: bool) -> Vec<[u32; 4]> {
    let (mut multiples, pitch) = (multiples(mask, piece, channel), piece.width as usize + 1);
    // The entries to add, and those to subtract.
    let mut sides = [Vec::new(), Vec::new()];
    let runs = (0..).step_by(RUN).zip(multiples.chunks(RUN));
    let busy: Vec<_> = runs
        .filter(|(_, run)| *run != [0; RUN])
        .map(|(start, run)| start..start + run.len())
        .collect();
    for index in busy.into_iter().flatten() {
        while multiples[index] != 0 {
            let (sign, place) = (
                multiples[index].signum(),
                (index / pitch) as u32 * DOWN + (index % pitch) as u32,
            );
            multiples[index] -= sign;
            let neighbours = [
                Some(index + pitch),
                Some(index + 1).filter(|right| !right.is_multiple_of(pitch)),
            ];
            let is_opposite =
                |neighbour: &usize| has_steps && multiples.get(*neighbour).is_some_and(|times| times.signum() == -sign);
            match neighbours
                .into_iter()
                .zip(STEP_TABLES)
                .find_map(|(neighbour, (table, _))| Some((neighbour.filter(is_opposite)?, table)))
            {
                Some((neighbour, table)) => {
                    multiples[neighbour] += sign;
                    sides[usize::from(sign > 0)].push(table | place);
                }
                None => sides[usize::from(sign < 0)].push(place),
            }
        }
    }
    // The shader takes as many of one side as of the other, so the longer side's last steps become pairs again.
    let longer = usize::from(sides[1].len() > sides[0].len());
    for index in (0..sides[longer].len()).rev() {
        let entry = sides[longer][index];
        if let Some((table, way)) = STEP_TABLES
            .into_iter()
            .find(|(table, _)| entry & table != 0 && sides[0].len() != sides[1].len())
        {
            sides[longer][index] = entry - table + way;
            sides[1 - longer].push(entry - table);
        }
    }
    let second = |pair: &[u32]| pair.get(1).copied().unwrap_or(0);
    sides[0]
        .chunks(2)
        .zip(sides[1].chunks(2))
        .map(|(added, subtracted)| [added[0], second(added), subtracted[0], second(subtracted)])
        .collect()
}
