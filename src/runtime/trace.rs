//! Writes a stack trace of any depth in a few lines: a frame, or a short cycle of frames, that repeats is
//! folded, and the middle of what is still too long is left out.

use core::fmt::{self, Display};

const LONGEST_CYCLE: usize = 8;
/// A cycle is folded if it comes at least this many times.
const FEWEST_ROUNDS: usize = 3;
/// How many frames are examined to choose a cycle.
const LOOKAHEAD: usize = 64;
/// How many lines come before, and how many frames after, the part that is left out.
const FIRST_LINES: usize = 24;
const LAST_FRAMES: usize = 6;

/// The frames, innermost first. Each shows as `FUNCTION (FILE:LINE:COLUMN)`.
pub struct Trace<I>(pub I);

impl<I: Iterator<Item: Copy + PartialEq + Display> + Clone> Display for Trace<I> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write(self.0.clone(), out)
    }
}

fn write<F>(mut frames: impl Iterator<Item = F> + Clone, out: &mut fmt::Formatter) -> fmt::Result
where
    F: Copy + PartialEq + Display,
{
    let mut lines = 0;
    while lines < FIRST_LINES {
        // 1. Write one round of the cycle that starts here or, if none does, one frame.
        let period = best_period(frames.clone());
        let mut cycle = [None; LONGEST_CYCLE];
        for place in &mut cycle[..period.unwrap_or(1)] {
            let Some(frame) = frames.next() else { return Ok(()) };
            writeln!(out, "  at {frame}")?;
            *place = Some(frame);
            lines += 1;
        }
        // 2. Count the further rounds, and skip them.
        let Some(period) = period else { continue };
        let mut repeats = 0usize;
        let mut ahead = frames.clone();
        while cycle[..period].iter().all(|&frame| ahead.next() == frame) {
            frames = ahead.clone();
            repeats += 1;
        }
        match period {
            1 => writeln!(out, "  ... that frame repeats {repeats} more times")?,
            _ => writeln!(out, "  ... those {period} frames repeat {repeats} more times")?,
        }
        lines += 1;
    }
    write_outermost(frames, out)
}

/// The length of the cycle that covers the most of the first frames, if any is worth folding.
fn best_period<F: PartialEq>(frames: impl Iterator<Item = F> + Clone) -> Option<usize> {
    let covered = |period: usize| {
        let pairs = frames.clone().zip(frames.clone().take(LOOKAHEAD).skip(period));
        period + pairs.take_while(|(frame, later)| frame == later).count()
    };
    // Of equals, `max_by_key` takes the last, which is the shortest.
    (1..=LONGEST_CYCLE)
        .rev()
        .filter(|&period| covered(period) >= FEWEST_ROUNDS * period)
        .max_by_key(|&period| covered(period))
}

/// Writes the last few of `frames`, which a ring buffer keeps, after a count of the others.
fn write_outermost<F: Copy + Display>(
    frames: impl Iterator<Item = F>,
    out: &mut fmt::Formatter,
) -> fmt::Result {
    let mut ring = [None; LAST_FRAMES];
    let mut count = 0;
    for frame in frames {
        ring[count % LAST_FRAMES] = Some(frame);
        count += 1;
    }
    match count.saturating_sub(LAST_FRAMES) {
        0 => {}
        1 => writeln!(out, "  ... 1 more frame")?,
        omitted => writeln!(out, "  ... {omitted} more frames")?,
    }
    let (newer, older) = ring.split_at(count % LAST_FRAMES);
    older.iter().chain(newer).flatten().try_for_each(|frame| writeln!(out, "  at {frame}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines<F: Copy + PartialEq + Display>(frames: impl Iterator<Item = F> + Clone) -> Vec<String> {
        Trace(frames).to_string().lines().map(|line| line.trim_start_matches("  at ").trim().into()).collect()
    }

    #[test]
    fn a_frame_that_comes_twice_is_not_folded() {
        assert_eq!(lines("abbc".chars()), ["a", "b", "b", "c"]);
    }

    #[test]
    fn a_repeated_frame_is_folded() {
        assert_eq!(lines("abbbbc".chars()), ["a", "b", "... that frame repeats 3 more times", "c"]);
    }

    #[test]
    fn the_cycle_that_covers_most_is_folded() {
        let frames = "aaab".repeat(100) + "am";
        assert_eq!(
            lines(frames.chars()),
            ["a", "a", "a", "b", "... those 4 frames repeat 99 more times", "a", "m"]
        );
    }

    #[test]
    fn a_long_trace_keeps_both_ends() {
        let shown = lines(0..1000);
        assert_eq!(shown[23..], ["23", "... 970 more frames", "994", "995", "996", "997", "998", "999"]);
    }
}
