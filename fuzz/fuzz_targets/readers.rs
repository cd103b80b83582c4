//! Any file is either read or refused by every reader that is ours.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // These go to other crates' decoders, which have fuzzers of their own.
    if image::guess_format(bytes).is_ok_and(|format| format != image::ImageFormat::Tiff)
        || bytes.starts_with(b"\x89HDF")
    {
        return;
    }
    let path = std::env::temp_dir().join(format!("matchlight-fuzz-{}", std::process::id()));
    std::fs::write(&path, bytes).expect("the temporary folder is writable");
    matchlight_core::formats::read_every_way(&path);
});
