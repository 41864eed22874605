//! How much stack and heap a program may take: the variables that say so, and the rule for when they do not.
//! Compiled code and the interpreters both follow it.

use core::fmt;

pub const STACK_VARIABLE: &str = "HATCH_STACK_LIMIT";
pub const HEAP_VARIABLE: &str = "HATCH_HEAP_LIMIT";

const MEGABYTE: usize = 1 << 20;
/// Endless recursion or allocation should fail within seconds, however large the machine.
const LARGEST_STACK: u64 = 1 << 30;
const LARGEST_HEAP: u64 = 4 << 30;
/// What a machine is taken to have if it will not tell.
pub const USUAL_MACHINE: usize = u32::MAX as usize;

/// The memory that there is, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// The machine's, which other programs need too.
    pub machine: usize,
    /// What a `ulimit` or a control group allows, which is all for this program.
    pub granted: usize,
}

impl Memory {
    pub fn usable(self) -> usize {
        self.machine.min(self.granted)
    }

    /// The limits of the stack and the heap, given those that the variables set.
    pub fn share_out(self, stack: Option<usize>, heap: Option<usize>) -> (usize, usize) {
        let usable = self.usable();
        let stack = stack.unwrap_or(rounded(usable / 4, LARGEST_STACK));
        // A stack limit beyond the usable memory means "no limit", and must not starve the heap.
        let left = if stack < usable { usable - stack } else { usable / 4 };
        let default_heap = rounded((left / 4 * 3).min(self.machine / 4), LARGEST_HEAP);
        (stack, heap.unwrap_or(default_heap))
    }
}

/// At most `largest`, and in whole megabytes, which read better in a report.
fn rounded(bytes: usize, largest: u64) -> usize {
    let bytes = largest.min(bytes as u64) as usize;
    if bytes < MEGABYTE { bytes } else { bytes / MEGABYTE * MEGABYTE }
}

/// Shows a number of bytes as the variables take it.
pub struct Size(pub usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The largest unit that divides it: each is 2 to the 10th times the one before.
        let power = if self.0 == 0 { 0 } else { (self.0.trailing_zeros() / 10).min(3) };
        write!(f, "{}{}", self.0 >> (10 * power), ["", "K", "M", "G"][power as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(machine: usize, granted: usize, stack: Option<usize>) -> String {
        let memory = Memory { machine: machine << 20, granted: granted << 20 };
        let (stack, heap) = memory.share_out(stack.map(|megabytes| megabytes << 20), None);
        format!("{} {}", Size(stack), Size(heap))
    }

    #[test]
    fn the_heap_is_the_least_of_three() {
        assert_eq!(limits(24_000, 24_000, None), "1G 4G");
        assert_eq!(limits(8_192, 24_000, None), "1G 2G");
        assert_eq!(limits(1_000, 24_000, None), "250M 250M");
        assert_eq!(limits(24_000, 512, None), "128M 288M");
    }

    #[test]
    fn the_heap_takes_a_share_of_what_the_stack_leaves() {
        assert_eq!(limits(24_000, 512, Some(112)), "112M 300M");
        assert_eq!(limits(24_000, 512, Some(1024)), "1G 96M");
    }
}
