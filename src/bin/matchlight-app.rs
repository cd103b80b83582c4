//! Opens Matchlight's window on Windows, without a console behind it.
//!
//! A Windows program either has a console or cannot print to one, so `matchlight.exe` has one and this has none.
#![windows_subsystem = "windows"]

use std::env;
use std::process::{Command, Stdio};

fn main() -> std::io::Result<()> {
    let mut command =
        Command::new(env::current_exe()?.with_file_name(format!("matchlight{}", env::consts::EXE_SUFFIX)));
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    // Without a terminal, it shows a failure to start in a dialog.
    command
        .args(env::args_os().skip(1))
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
}
