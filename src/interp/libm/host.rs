//! Looks the functions up in the host's shared library, so that they agree to the last bit with what a compiled
//! program calls. Linking them would not do: Rust brings its own `cbrt` and `fmax`, among others.

use std::sync::LazyLock;

use libloading::Library;
use rustc_hash::FxHashMap;

use super::Function;
use crate::anf::libm::{BINARY, TERNARY, UNARY};

const FILE: &str = if cfg!(windows) {
    "ucrtbase.dll"
} else if cfg!(target_vendor = "apple") {
    "libm.dylib"
} else {
    "libm.so.6"
};

/// Those that this host has.
pub static FUNCTIONS: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    // SAFETY: loading the system's own libm runs nothing that has preconditions.
    let Ok(library) = (unsafe { Library::new(FILE) }) else { return FxHashMap::default() };
    let library = Box::leak(Box::new(library));
    // SAFETY: these are the signatures of `math.h`, and each function is defined for every double.
    unsafe {
        look_up(library, UNARY, Function::Unary)
            .chain(look_up(library, BINARY, Function::Binary))
            .chain(look_up(library, TERNARY, Function::Ternary))
            .collect()
    }
});

/// # Safety
/// Each of `names` that `library` has must be a function of type `F`.
unsafe fn look_up<F: Copy>(
    library: &'static Library,
    names: &'static str,
    wrap: fn(F) -> Function,
) -> impl Iterator<Item = (&'static str, Function)> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    names.split(' ').filter_map(move |name| Some((name, wrap(*unsafe { library.get::<F>(name) }.ok()?))))
}
