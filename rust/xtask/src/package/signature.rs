//! Checks the ad hoc signature of a library for macOS. That is a hash of each page, in a "code directory".

use sha2::{Digest, Sha256};

const SIGNATURE_MAGIC: usize = 0xfade_0cc0;
const CODE_DIRECTORY_MAGIC: usize = 0xfade_0c02;
const SHA_256: u8 = 2;

fn number_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// `Some` if the signature that starts at an offset in a slice matches everything before it.
pub fn covers(slice: &[u8], offset: usize) -> Option<()> {
    let (code, signature) = slice.split_at_checked(offset)?;
    let count = number_at(signature, 8).filter(|_| number_at(signature, 0) == Some(SIGNATURE_MAGIC))?;
    let mut blobs = (0..count).map_while(|index| signature.get(number_at(signature, 16 + 8 * index)?..));
    let directory =
        blobs.find(|blob| number_at(blob, 0) == Some(CODE_DIRECTORY_MAGIC) && blob.get(37) == Some(&SHA_256))?;
    let (hashes, covered, page) = (
        directory.get(number_at(directory, 16)?..)?,
        number_at(directory, 32)?,
        1usize.checked_shl((*directory.get(39)?).into())?,
    );
    let expected: Vec<u8> = code.chunks(page).flat_map(Sha256::digest).collect();
    (covered == code.len() && hashes.starts_with(&expected)).then_some(())
}
