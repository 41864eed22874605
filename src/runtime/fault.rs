//! The ways in which a running program can fail, for compiled code and the interpreters alike.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Fault {
    ExpectedInteger = 1,
    ExpectedBoolean = 2,
    ExpectedTuple = 3,
    IndexOutOfBounds = 4,
    ExpectedClosure = 5,
    DivisionByZero = 6,
    OutOfMemory = 7,
    ExpectedChannel = 8,
    Unsendable = 9,
    PeerGone = 10,
    StackOverflow = 11,
    MissingField = 12,
    SystemRefused = 13,
    BadInput = 14,
    OutputFailed = 15,
    // The rest arise only in programs that have one exit status for every failure.
    NullReference = 16,
    ArrayIndexOutOfBounds = 17,
    NegativeArraySize = 18,
    NotANumber = 19,
}

impl Fault {
    pub const fn exit_status(self) -> u8 {
        self as u8
    }

    /// The message's first words. A report is `error: ` (or `error in a child process: `), this, and then,
    /// where there is an offending value, `, but found ` and the value as it prints, cut after
    /// [`SHOWN_BYTES`] with `...`. The next line is `  at FUNCTION (FILE:LINE:COLUMN)`.
    ///
    /// `MissingField` is followed by the field's name. An index fault says
    /// `HEADLINE: expected 0 to LAST, but found INDEX`, unless the array is empty.
    pub const fn headline(self) -> &'static str {
        match self {
            Fault::ExpectedInteger => "expected an integer",
            Fault::ExpectedBoolean => "expected a boolean",
            Fault::ExpectedTuple => "expected a tuple",
            Fault::IndexOutOfBounds => "tuple index out of bounds",
            Fault::ExpectedClosure => "expected a closure",
            Fault::DivisionByZero => "division by zero",
            Fault::OutOfMemory => "out of memory",
            Fault::ExpectedChannel => "expected a channel",
            Fault::Unsendable => "expected an integer or a boolean to send",
            Fault::PeerGone => "the channel's other end is gone",
            Fault::StackOverflow => "stack overflow",
            Fault::MissingField => "expected a record with the field",
            Fault::SystemRefused => "the system refused a process or a pipe",
            Fault::BadInput => "expected an integer in range as input",
            Fault::OutputFailed => "the output could not be written",
            Fault::NullReference => "expected an object or an array, but found null",
            Fault::ArrayIndexOutOfBounds => "array index out of bounds",
            Fault::NegativeArraySize => "expected an array size of at least 0",
            Fault::NotANumber => "expected the digits of an int",
        }
    }
}

/// How much of an offending value a report shows.
pub const SHOWN_BYTES: usize = 72;
