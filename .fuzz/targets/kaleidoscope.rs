#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hatch_fuzz::kaleidoscope(bytes));
