//! Tools for testing compilers, this one included.
