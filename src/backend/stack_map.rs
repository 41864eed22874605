//! Stack maps: what tells the garbage collector where a function's roots are.
//!
//! A *safepoint* is a place in the code where the collector may run: a call, or the slow path of an allocation. The
//! collector moves objects, so it must find and update every live pointer there, and must touch nothing else.

use rustc_hash::FxHashMap;

use super::allocate::{FrameWord, LiveSet, Trie};
use crate::runtime::abi::PARTS_SHIFT;

/// The places that hold live, traced values at one safepoint.
#[derive(Clone, Default)]
pub struct StackMap {
    /// A bit for each register. No register survives a call, so only an allocation has any.
    pub registers: u32,
    pub slots: LiveSet<FrameWord>,
}

/// All of a program's stack maps, as [`Frame::roots`](crate::runtime::abi::Frame::roots) lays them out.
#[derive(Default)]
pub struct StackMapTable {
    pub rows: Vec<Vec<u32>>,
    /// In words.
    pub length: u32,
    starts: FxHashMap<(u32, Trie), u32>,
}

impl StackMapTable {
    /// Gives the word at which the map starts. Equal maps are laid down once.
    pub fn add(&mut self, map: &StackMap) -> u32 {
        self.add_trie(map.registers, map.slots.trie().clone())
    }

    /// The map of a large frame only refers to maps of its parts, most of which the safepoints near it share.
    /// Otherwise the table would grow as the number of slots times the number of calls.
    fn add_trie(&mut self, registers: u32, slots: Trie) -> u32 {
        let key = (registers, slots);
        if let Some(&start) = self.starts.get(&key) {
            return start;
        }
        let parts = Vec::from_iter(key.1.subtries().map(|part| self.add_trie(0, part)));
        let own =
            if parts.is_empty() { key.1.members().map(|slot| slot as u32).collect() } else { Vec::new() };
        let heading = vec![registers | (parts.len() as u32) << PARTS_SHIFT, own.len() as u32];
        let (start, row) = (self.length, [heading, own, parts].concat());
        self.length += row.len() as u32;
        self.rows.push(row);
        self.starts.insert(key, start);
        start
    }
}
