//! The functions that Rust's standard library has, for a build that loads no shared library. They may differ from
//! C's in the last bit.

use std::ops::Rem;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Function;

/// Each row is C's name, its parameters, and the method of `f64` that does the same.
macro_rules! functions {
    ($($kind:ident $name:ident($($param:ident),+) = $method:ident;)+) => {
        FxHashMap::from_iter([$({
            extern "C" fn wrapper($($param: f64),+) -> f64 {
                f64::$method($($param),+)
            }
            (stringify!($name), Function::$kind(wrapper))
        }),+])
    };
}

pub static FUNCTIONS: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    functions! {
        Unary sin(x) = sin; Unary cos(x) = cos; Unary tan(x) = tan;
        Unary asin(x) = asin; Unary acos(x) = acos; Unary atan(x) = atan;
        Unary sinh(x) = sinh; Unary cosh(x) = cosh; Unary tanh(x) = tanh;
        Unary asinh(x) = asinh; Unary acosh(x) = acosh; Unary atanh(x) = atanh;
        Unary exp(x) = exp; Unary exp2(x) = exp2; Unary expm1(x) = exp_m1;
        Unary log(x) = ln; Unary log2(x) = log2; Unary log10(x) = log10; Unary log1p(x) = ln_1p;
        Unary sqrt(x) = sqrt; Unary cbrt(x) = cbrt; Unary fabs(x) = abs;
        Unary floor(x) = floor; Unary ceil(x) = ceil; Unary trunc(x) = trunc;
        Unary round(x) = round; Unary rint(x) = round_ties_even;
        Binary atan2(y, x) = atan2; Binary hypot(x, y) = hypot; Binary pow(x, y) = powf;
        Binary fmax(x, y) = max; Binary fmin(x, y) = min; Binary copysign(x, y) = copysign;
        Binary fmod(x, y) = rem; Ternary fma(x, y, z) = mul_add;
    }
});
