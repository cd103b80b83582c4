//! The `matchlight` command.

/// The system's allocator gives a large buffer back at once, so the next picture's would fault on every page.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let program = std::env::current_exe().unwrap_or_else(|_| "matchlight".into());
    matchlight::internal::main(&[program.into()], std::env::args_os().skip(1)).into()
}
