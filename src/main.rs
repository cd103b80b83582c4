//! The `matchlight` command.

/// The system's allocator gives a large buffer back at once, so the next picture's would fault on every page.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    matchlight::internal::main()
}
