//! The mechanics of inlining one call. `passes/inline.rs` decides which calls.

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;

use super::call_site::CallSite;
use super::{Block, Function, Origin, Site, Terminator, index};

/// Puts a copy of `callee` in the place of `call`. The copied instructions remember the call in their sites, so that
/// stack traces still show it. Afterwards, [renumber](Function::renumber) the caller.
pub fn splice(caller: &mut Function, call: &CallSite, callee: &Function, origins: &mut Arena<Origin>) {
    let mut sites = SiteMap { call: call.site, origins, moved: FxHashMap::default() };
    // 1. Copy the blocks. The arguments go to the copy of the entry, whose parameters are now phis.
    let mut renamed = FxHashMap::default();
    let copies: Vec<Block> = callee
        .blocks
        .values()
        .map(|block| caller.add_copy(block.clone(), Some(&callee.vars), &mut renamed))
        .collect();
    caller.blocks[call.block].terminator = Terminator::Jump(copies[0], call.args.clone());
    // 2. Point the copies' edges at each other, and send each return to what followed the call.
    for &block in &copies {
        let data = &mut caller.blocks[block];
        data.insts.iter_mut().for_each(|inst| inst.site = sites.moved(inst.site));
        data.terminator_site = sites.moved(data.terminator_site);
        let inner = CallSite { block, site: data.terminator_site, ..call.clone() };
        match std::mem::take(&mut data.terminator) {
            Terminator::Return(values) => inner.finish_with(caller, values),
            Terminator::TailCall(callee, args) => inner.finish_by_calling(caller, callee, args),
            mut terminator => {
                for target in terminator.successors_mut() {
                    *target = copies[index(*target)];
                }
                data.terminator = terminator;
            }
        }
    }
}

struct SiteMap<'a> {
    call: Site,
    origins: &'a mut Arena<Origin>,
    moved: FxHashMap<Idx<Origin>, Site>,
}

impl SiteMap<'_> {
    /// `site` with the call as its outermost frame. Glue counts as the call itself.
    fn moved(&mut self, site: Site) -> Site {
        let Some(origin) = site.filter(|_| self.call.is_some()) else { return site.or(self.call) };
        if let Some(&known) = self.moved.get(&origin) {
            return known;
        }
        let inlined_at = crate::with_room_to_recurse(|| self.moved(self.origins[origin].inlined_at));
        let moved = Some(self.origins.alloc(Origin { inlined_at, ..self.origins[origin] }));
        self.moved.insert(origin, moved);
        moved
    }
}
