//! The `matchlight` command.

fn main() -> std::process::ExitCode {
    matchlight::internal::main()
}
