//! Starting the `ffmpeg` program, and reading its log.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::{Error, Result};

/// Package managers install here, but a program that the Finder has started does not have them on its path.
const USUAL_FOLDERS: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"];
/// The containers that hold their own frames. Playlists and the like would open other files.
const CONTAINERS: &str = "mov,matroska,avi,asf,flv,ogg,mpeg,mpegts,mpegvideo,mxf,yuv4mpegpipe,h264,hevc,cine,ser,m4v,\
                          mjpeg,jpeg_pipe,ivf,obu,av1,vc1,dv,rm,nut,wtv";
/// These filters log each frame, with its time in microseconds.
pub const LOG_FRAMES: &str = "settb=1/1000000,showinfo=checksum=0";

pub fn not_started(cause: io::Error) -> Error {
    let way = match std::env::consts::OS {
        "windows" => "`winget install ffmpeg`",
        "macos" => "`brew install ffmpeg`",
        _ => "`sudo apt install ffmpeg`",
    };
    let problem = if cause.kind() == io::ErrorKind::NotFound {
        "is not installed"
    } else {
        "does not start"
    };
    Error::file(format!(
        "video is read by the ffmpeg program, which {problem}. Get it with {way}, or from ffmpeg.org."
    ))
    .caused_by(cause)
}

/// The program in the first of the folders that has it, unless the search path does.
fn beyond(search_path: &OsStr, folders: &[&str]) -> Option<PathBuf> {
    let within = |folder: PathBuf| Some(folder.join("ffmpeg")).filter(|path| path.is_file());
    let is_on_path = std::env::split_paths(search_path).any(|folder| within(folder).is_some());
    folders
        .iter()
        .filter(|_| !is_on_path)
        .find_map(|folder| within(folder.into()))
}

fn command() -> Command {
    let usual = || beyond(&std::env::var_os("PATH").unwrap_or_default(), &USUAL_FOLDERS).map(OsString::from);
    let mut command = Command::new(
        std::env::var_os("MATCHLIGHT_FFMPEG")
            .or_else(usual)
            .unwrap_or("ffmpeg".into()),
    );
    // Ctrl-C must not end it before the frame in hand is done. It ends when its pipe closes.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // No console window.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
    command.args(["-hide_banner", "-nostdin"]).stdin(Stdio::null());
    command.env("AV_LOG_FORCE_NOCOLOR", "1");
    command
}

/// The command that reads the first video stream, with these options for the input. No frame is repeated or dropped to
/// keep a rate.
pub fn reading(path: &Path, options: &[&str]) -> Result<Command> {
    static RATE_FLAG: OnceLock<&str> = OnceLock::new();
    let flag = if let Some(flag) = RATE_FLAG.get() {
        flag
    } else {
        let help = command().args(["-h", "long"]).output().map_err(not_started)?.stdout;
        let is_new = String::from_utf8_lossy(&help).contains("-fps_mode");
        RATE_FLAG.get_or_init(|| if is_new { "-fps_mode" } else { "-vsync" })
    };
    // A file must not be taken for an option or an address, or lead to one.
    let mut input = OsString::from("file:");
    input.push(path);
    let mut command = command();
    command.args([
        "-nostats",
        "-v",
        "level+info",
        "-protocol_whitelist",
        "file",
        "-format_whitelist",
        CONTAINERS,
    ]);
    command.args(options).arg("-i").arg(input);
    command.args(["-map", "0:V:0", flag, "passthrough"]);
    Ok(command)
}

/// A frame as it has left the decoder.
#[derive(Clone, Debug, PartialEq)]
pub struct Decoded {
    pub time: f64,
    pub is_key: bool,
    pub size: [u32; 2],
    /// A pixel's width and height, if they differ.
    pub aspect: Option<[u32; 2]>,
    /// The bits that a conversion to 16 adds below those of grey or RGB samples.
    pub added_bits: u32,
}

#[derive(Debug, PartialEq)]
pub enum Logged {
    Frame(Decoded),
    Warning(String),
    Error(String),
}

impl Decoded {
    fn parse(line: &str) -> Option<Self> {
        let field = |key: &str| line.split_once(key)?.1.split_whitespace().next();
        let pair = |key, between| {
            let (first, second) = field(key)?.split_once(between)?;
            Some([first.parse().ok()?, second.parse().ok()?])
        };
        let depth = ["gray", "gbrp"]
            .into_iter()
            .find_map(|kind| field(" fmt:")?.strip_prefix(kind));
        let depth = depth.and_then(|depth| depth.trim_end_matches(char::is_alphabetic).parse().ok());
        Some(Self {
            is_key: field(" iskey:")? == "1",
            time: field(" pts:")?.parse::<f64>().ok()? / 1e6,
            size: pair(" s:", 'x')?,
            aspect: pair(" sar:", '/').filter(|&[across, down]| across != down && across.min(down) > 0),
            added_bits: depth
                .filter(|depth| (9..16).contains(depth))
                .map_or(0, |depth: u32| 16 - depth),
        })
    }
}

impl Logged {
    pub fn parse(line: &str) -> Option<Self> {
        let after = |level: &str| Some(line.split_once(level)?.1.trim().trim_end_matches('.').to_owned());
        let error = || after("[error] ").or_else(|| after("[fatal] ")).map(Self::Error);
        let frame = Decoded::parse(line).map(Self::Frame);
        frame.or_else(error).or_else(|| after("[warning] ").map(Self::Warning))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_folders_come_after_the_search_path() {
        let [empty, first, second] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        for folder in [&first, &second] {
            std::fs::write(folder.path().join("ffmpeg"), "").unwrap();
        }
        let folders = [&empty, &first].map(|folder| folder.path().to_str().unwrap());
        assert_eq!(
            beyond(empty.path().as_os_str(), &folders),
            Some(first.path().join("ffmpeg"))
        );
        assert_eq!(beyond(second.path().as_os_str(), &folders), None);
    }

    #[test]
    fn a_frame_is_read_whatever_else_its_line_has() {
        let expected = Decoded {
            time: 1_234.567_891,
            is_key: true,
            size: [160, 64],
            aspect: Some([4, 3]),
            added_bits: 4,
        };
        for more in ["pos:      483", "duration:  40000 duration_time:0.04"] {
            let line = format!(
                "[Parsed_showinfo_1 @ 0x1] [info] n:   0 pts:1234567891 pts_time:1234.57 {more} fmt:gray12le sar:4/3 \
                 s:160x64 i:P iskey:1 type:I"
            );
            assert_eq!(Logged::parse(&line), Some(Logged::Frame(expected.clone())));
        }
    }
}
