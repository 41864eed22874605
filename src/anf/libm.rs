//! The functions of C's mathematical library, libm, that take and return only doubles.

pub const UNARY: &str = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs \
                         floor gamma j0 j1 lgamma log log10 log1p log2 logb nearbyint nextdown nextup rint round \
                         roundeven significand sin sinh sqrt tan tanh tgamma trunc y0 y1";
pub const BINARY: &str = "atan2 copysign drem fdim fmax fmaximum fmaxmag fmin fminimum fminmag fmod hypot \
                          nextafter pow remainder scalb";
pub const TERNARY: &str = "fma";

/// How many arguments the function takes, if it is one of these.
pub fn arity(name: &str) -> Option<usize> {
    let list =
        [UNARY, BINARY, TERNARY].iter().position(|names| names.split(' ').any(|other| other == name))?;
    Some(list + 1)
}
