#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| afterwit_fuzz::settings(data));
