//! Versions of memory, by which the table knows whether a load is still available.
//!
//! Memory is divided into alias classes (see [`Cells`]), and each class has a version. Whatever may store to a class
//! gives it a new one. A load is entered in the table with the version that it read, so after a store it is no longer
//! found. This is SSA form for memory, in small: a new version at a join does the job of a phi.

use std::rc::Rc;

use crate::anf::Cells;

/// The version of each alias class. Most blocks change none, and share the array of the block before.
pub type Versions = Rc<[u32; Cells::CLASSES]>;

pub struct Memory {
    versions: Versions,
    /// The highest version that has been given out.
    latest: u32,
}

impl Default for Memory {
    fn default() -> Memory {
        Memory { versions: Rc::new([0; Cells::CLASSES]), latest: 0 }
    }
}

impl Memory {
    pub fn versions(&self) -> Versions {
        self.versions.clone()
    }

    /// A new version is higher than all before it, so the highest changes whenever one of the classes does.
    pub fn version_of(&self, cells: Cells) -> u32 {
        cells.classes().map(|class| self.versions[class]).max().unwrap_or(0)
    }

    /// Notes that something may have stored to `cells`.
    pub fn clobber(&mut self, cells: Cells) {
        self.latest += 1;
        for class in cells.classes() {
            Rc::make_mut(&mut self.versions)[class] = self.latest;
        }
    }

    /// Starts a block. A class keeps its version if all the predecessors agree on it, and otherwise gets a new one.
    pub fn join<'a>(&mut self, mut predecessors: impl Iterator<Item = &'a Versions>) {
        let Some(first) = predecessors.next() else { return };
        self.versions = first.clone();
        for other in predecessors {
            if self.versions == *other {
                continue;
            }
            self.latest += 1;
            for (own, other) in Rc::make_mut(&mut self.versions).iter_mut().zip(**other) {
                if *own != other {
                    *own = self.latest;
                }
            }
        }
    }
}
