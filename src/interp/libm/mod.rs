//! The functions of C's mathematical library that take and return only doubles.
//!
//! They are looked up in the host's shared library, so that they agree to the last bit with what a compiled
//! program calls. Linking them would not do: Rust brings its own `cbrt` and `fmax`, among others.

use std::sync::LazyLock;

use libloading::Library;
use rustc_hash::FxHashMap;

const UNARY: &str = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs \
                     floor gamma j0 j1 lgamma log log10 log1p log2 logb nearbyint nextdown nextup rint round \
                     roundeven significand sin sinh sqrt tan tanh tgamma trunc y0 y1";
const BINARY: &str = "atan2 copysign drem fdim fmax fmaximum fmaxmag fmin fminimum fminmag fmod hypot \
                      nextafter pow remainder scalb";
const TERNARY: &str = "fma";

const FILE: &str = if cfg!(windows) {
    "ucrtbase.dll"
} else if cfg!(target_vendor = "apple") {
    "libm.dylib"
} else {
    "libm.so.6"
};

#[derive(Clone, Copy)]
pub enum Function {
    Unary(extern "C" fn(f64) -> f64),
    Binary(extern "C" fn(f64, f64) -> f64),
    Ternary(extern "C" fn(f64, f64, f64) -> f64),
}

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

impl Function {
    pub fn arity(self) -> usize {
        match self {
            Function::Unary(_) => 1,
            Function::Binary(_) => 2,
            Function::Ternary(_) => 3,
        }
    }

    /// `argument` gives the one at each position below the arity.
    pub fn call(self, argument: impl Fn(usize) -> f64) -> f64 {
        match self {
            Function::Unary(function) => function(argument(0)),
            Function::Binary(function) => function(argument(0), argument(1)),
            Function::Ternary(function) => function(argument(0), argument(1), argument(2)),
        }
    }
}
