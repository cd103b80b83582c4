//! The network's file, from a server that the test runs itself.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use matchlight_core::weights;

use super::{FIRST, with_discs};
use crate::support::{Folder, Outcome, table};

/// Answers one request with this body, which is said to be the whole file.
fn serve(body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let request: Vec<_> = BufReader::new(&stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        assert!(
            request[0].contains("/facebook/sam2.1-hiera-tiny/resolve/de431c40"),
            "{request:?}"
        );
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", weights::BYTES).unwrap();
        stream.write_all(&body).unwrap();
    });
    address
}

/// Runs a line on a machine whose cache is in the folder.
fn run(folder: &Folder, hub: &str, line: &str, own_folder: &str) -> Outcome {
    let mut command = folder.command(shlex::split(line).unwrap());
    command
        .env("HF_HUB_CACHE", folder.path("cache"))
        .env("HF_ENDPOINT", hub)
        .env("NO_PROXY", "127.0.0.1");
    Outcome::of(command.env("MATCHLIGHT_MODEL_DIR", own_folder))
}

#[test]
fn a_broken_download_leaves_nothing_and_the_next_use_fetches_it_whole() {
    let (folder, whole) = (with_discs(), fs::read(weights::path()).unwrap());
    let search = format!("match discs.png {FIRST}");
    let mut changed = whole.clone();
    changed[99_999] ^= 1;
    for (body, cause) in [
        (whole[..99_999].to_vec(), "could not be fetched"),
        (changed, "wrong checksum"),
    ] {
        run(&folder, &serve(body), &search, "").fails_with(&[cause, "MATCHLIGHT_MODEL_DIR"]);
    }
    let missing = run(&folder, "", "model path", "");
    let path = std::path::Path::new(missing.stdout.trim_end());
    assert!(missing.status == 1 && fs::read_dir(path.parent().unwrap()).unwrap().count() == 0);

    assert_eq!(
        table(&run(&folder, &serve(whole.clone()), &search, "").succeeds().stdout).len(),
        12
    );
    fs::write(path, &whole[..999]).unwrap();
    run(&folder, &serve(Vec::new()), &search, "").fails_with(&["damaged", "matchlight model fetch"]);
    run(&folder, &serve(whole.clone()), "model fetch", "").succeeds();
    assert!(fs::read(path).unwrap() == whole);
}

#[test]
fn nothing_is_fetched_for_other_methods_for_the_window_or_into_the_users_folder() {
    let (folder, hub) = (with_discs(), serve(Vec::new()));
    run(
        &folder,
        &hub,
        "match discs.png --template-box 12,12,56,56 --measure",
        "",
    )
    .succeeds();
    run(&folder, &hub, &format!("match discs.png {FIRST}"), "own").fails_with(&["is not in own"]);
    let recipe = "version = 3\nstep = [
        { name = 'photo', kind = 'file', path = 'discs.png' },
        { name = 'disc', kind = 'crop', input = 'photo', box = { x = 12, y = 12, width = 56, height = 56 } },
        { name = 'count', kind = 'match', input = 'photo', templates = ['disc'], find = { objects = {} } },\n]";
    fs::write(folder.path("r.toml"), recipe).unwrap();
    #[cfg(feature = "gui")]
    run(&folder, &hub, "screenshot r.toml -o window.png", "").succeeds();
    assert!(!folder.path("cache").exists() && !folder.path("own").exists());
}
