//! Runs a collection for the program: gathers its roots, closes the channels that it has let go of, and
//! does what `HATCH_GC` asks.

use super::address::Address;
use super::channels::Channels;
use super::heap::verify::verify;
use super::heap::{Collection, Heap, Need, Roots};
use super::memory::OutOfMemory;
use super::output::{Sink, to_stderr};
use super::stack::ProgramRoots;
use super::value::Value;
use super::{Runtime, context, dump, sys};

impl Runtime {
    /// Room for `need`. The caller's own values survive only in `held`, which is updated.
    #[inline(always)]
    pub(super) fn allocate(&mut self, need: Need, held: &mut [Value]) -> Result<Address, OutOfMemory> {
        self.heap.allocate(need).map_or_else(|| self.collect(need, held), Ok)
    }

    pub(super) fn collect(&mut self, need: Need, held: &mut [Value]) -> Result<Address, OutOfMemory> {
        let started = self.gc.log.then(sys::microseconds);

        // 1. Gather the roots.
        let position = context::caller();
        let held = Address(held.as_mut_ptr() as usize).region(held.len());
        let result = Address(&raw mut self.result as usize).region(1);
        let mut roots = ProgramRoots {
            stack: &self.stack,
            position,
            registers: context::registers(),
            held: [held, result],
        };

        // 2. Collect. While the heap holds only what survived, verify it, finalise channels and dump it.
        let mut verdict = Ok(());
        let collection = self.heap.collect(need, &mut roots, |heap, roots, full| {
            if self.gc.verify {
                verdict = verify(heap, roots);
            }
            if full && verdict.is_ok() {
                close_unreachable(&mut self.channels, heap, roots);
                if self.gc.dump {
                    to_stderr(|out| dump::write(heap.old(), self.program, out));
                }
            }
        });

        // 3. Report.
        if let Err(flaw) = verdict {
            self.crash(format_args!("after a collection, {flaw}"), position);
        }
        if let Some(started) = started {
            log(&collection, self.heap.nursery().bytes(), sys::microseconds() - started);
        }
        collection.room
    }
}

/// Just after a full collection, a channel is reachable if it is in a root or anywhere in the heap.
fn close_unreachable(channels: &mut Channels, heap: &Heap, roots: &mut impl Roots) {
    if channels.count() == 0 {
        return;
    }
    let mut reach = |slot: Address| {
        if slot.load().is_channel() {
            channels.reach(slot.load().as_channel());
        }
    };
    roots.for_each(&mut reach);
    heap.old().traced_slots().for_each(reach);
    channels.close_unreached();
}

fn log(collection: &Collection, nursery: usize, microseconds: i64) {
    let Collection { full, bytes_before, bytes_after, .. } = *collection;
    let kind = if full { "full" } else { "minor" };
    to_stderr(|out| {
        writeln!(
            out,
            "gc: {kind} {bytes_before} -> {bytes_after} bytes in {microseconds} us, next nursery {nursery}"
        )
    });
}
