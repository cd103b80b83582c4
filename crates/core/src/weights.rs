//! The file of the pretrained network: where it is kept, and how it gets there.
//!
//! It lies where Hugging Face's own programs would put it, so that neither fetches it twice.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::formats::{Guard, atomic};
use crate::{Error, Result};

/// What recipes call the network.
pub const NAME: &str = "sam2.1-hiera-tiny";
pub const BYTES: u64 = 155_908_064;
pub const MEGABYTES: u64 = BYTES.div_ceil(1_000_000);
const OWNER: &str = "facebook";
const REVISION: &str = "de431c4043854a71d8101e17995dfe596bf101a5";
const SHA_256: &str = "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7";
const FILE: &str = "model.safetensors";
const OWN_FOLDER: &str = "MATCHLIGHT_MODEL_DIR";
/// A connection that is silent for this long has failed.
const PATIENCE: Duration = Duration::from_mins(1);

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// Where the file is, or would be.
pub fn path() -> PathBuf {
    let home = || {
        let caches =
            variable("XDG_CACHE_HOME").unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"));
        variable("HF_HOME").unwrap_or_else(|| caches.join("huggingface"))
    };
    let cached = || {
        let cache = variable("HF_HUB_CACHE").unwrap_or_else(|| home().join("hub"));
        cache
            .join(format!("models--{OWNER}--{NAME}"))
            .join("snapshots")
            .join(REVISION)
    };
    variable(OWN_FOLDER).unwrap_or_else(cached).join(FILE)
}

/// Whether first use may fetch the file. Nothing is put into the user's own folder unasked.
pub fn is_due() -> bool {
    variable(OWN_FOLDER).is_none() && !path().exists()
}

fn address() -> String {
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let hub = hub.to_string_lossy();
    format!("{}/{OWNER}/{NAME}/resolve/{REVISION}/{FILE}", hub.trim_end_matches('/'))
}

fn is_published(hash: Sha256) -> bool {
    let digits = hash.finalize().into_iter().map(|byte| format!("{byte:02x}"));
    digits.collect::<Vec<_>>().concat() == SHA_256
}

/// The file's bytes, and a note if the user's own folder has other weights than the published ones.
pub fn read(path: &Path) -> Result<(Vec<u8>, Option<String>)> {
    if !path.exists() {
        return Err(Error::file(format!(
            "outlines need the network {NAME}, which is not in {}. Fetch it with `matchlight model fetch`.",
            path.parent().unwrap_or(path).display()
        )));
    }
    let bytes = std::fs::read(path).map_err(|cause| Error::from(cause).reading(path))?;
    if is_published(Sha256::new_with_prefix(&bytes)) {
        return Ok((bytes, None));
    }
    if variable(OWN_FOLDER).is_none() {
        return Err(damaged(path));
    }
    let note = format!("{} is not the published {NAME}, so results may differ.", path.display());
    Ok((bytes, Some(note)))
}

pub fn damaged(path: &Path) -> Error {
    Error::file("it is damaged, or another network. Fetch it again with `matchlight model fetch`.").reading(path)
}

/// Downloads the file, unless the published one is there. `proceed` is told the bytes so far, and may stop it.
pub fn fetch(mut proceed: impl FnMut(u64) -> bool) -> Result<PathBuf> {
    let path = path();
    match read(&path) {
        Ok((_, None)) => return Ok(path),
        Ok((_, Some(_))) => {
            let message = "it holds other weights, which would be lost. Move it away first.";
            return Err(Error::file(message).writing(&path));
        }
        Err(_) => {}
    }
    let mut body = request().map_err(|cause| not_fetched(&cause))?;
    atomic::create_folder(path.parent().unwrap_or(Path::new(".")))?;
    let mut failure = None;
    let written = atomic::write(&Guard::default().claim(&path)?, |file| {
        failure = copy(&mut body, file, &mut proceed)?;
        failure.clone().map_or(Ok(()), Err)
    });
    failure.map_or(written, Err).map(|()| path)
}

#[expect(
    deprecated,
    reason = "the file is public and checked, so it needs no post-quantum key exchange"
)]
fn request() -> Result<impl Read, ureq::Error> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let agent = ureq::config::Config::builder()
        .tls_config(tls.build())
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .build()
        .new_agent();
    Ok(agent.get(address()).call()?.into_body().into_reader().take(BYTES + 1))
}

/// An error is the disk's. One inside the result is the download's.
fn copy(body: &mut impl Read, file: &mut impl Write, mut proceed: impl FnMut(u64) -> bool) -> Result<Option<Error>> {
    let (mut hash, mut piece, mut received) = (Sha256::new(), vec![0; 1 << 18], 0);
    while proceed(received) {
        let length = match body.read(&mut piece) {
            Ok(0) => return Ok((!is_published(hash)).then(|| not_fetched(&"what came has the wrong checksum"))),
            Ok(length) => length,
            Err(cause) => return Ok(Some(not_fetched(&cause))),
        };
        hash.update(&piece[..length]);
        file.write_all(&piece[..length])?;
        received += length as u64;
    }
    Ok(Some(Error::cancelled()))
}

fn not_fetched(cause: &dyn std::fmt::Display) -> Error {
    Error::file(format!(
        "the network could not be fetched ({cause}). Try again, or download {} elsewhere and set {OWN_FOLDER} to its \
         folder. The other methods work without it.",
        address()
    ))
}
