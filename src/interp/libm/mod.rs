//! The functions of C's mathematical library that take and return only doubles.

#[cfg(feature = "cli")]
mod host;
#[cfg(not(feature = "cli"))]
mod portable;

#[cfg(feature = "cli")]
pub use host::FUNCTIONS;
#[cfg(not(feature = "cli"))]
pub use portable::FUNCTIONS;

#[derive(Clone, Copy)]
pub enum Function {
    Unary(extern "C" fn(f64) -> f64),
    Binary(extern "C" fn(f64, f64) -> f64),
    Ternary(extern "C" fn(f64, f64, f64) -> f64),
    /// `pow`, for which the exponents 2 and -1 are defined as a product and a quotient.
    Power(extern "C" fn(f64, f64) -> f64),
}

/// Assumes that [`FUNCTIONS`] has it.
pub fn named(name: &str) -> Function {
    match (name, FUNCTIONS[name]) {
        ("pow", Function::Binary(pow)) => Function::Power(pow),
        (_, function) => function,
    }
}

impl Function {
    pub fn arity(self) -> usize {
        match self {
            Function::Unary(_) => 1,
            Function::Binary(_) | Function::Power(_) => 2,
            Function::Ternary(_) => 3,
        }
    }

    /// `argument` gives the one at each position below the arity.
    pub fn call(self, argument: impl Fn(usize) -> f64) -> f64 {
        match self {
            Function::Unary(function) => function(argument(0)),
            Function::Binary(function) => function(argument(0), argument(1)),
            Function::Ternary(function) => function(argument(0), argument(1), argument(2)),
            Function::Power(pow) => match (argument(0), argument(1)) {
                (base, 2.0) => base * base,
                (base, -1.0) => 1.0 / base,
                (base, exponent) => pow(base, exponent),
            },
        }
    }
}
