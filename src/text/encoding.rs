//! Turns a file's bytes into text.

/// Decodes UTF-8, or UTF-16 with its BOM. A byte that is neither becomes U+FFFD.
/// Line ends become `\n`, and the end-of-file mark that `copy` on Windows appends is dropped.
pub fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    text.trim_start_matches('\u{FEFF}')
        .trim_end_matches('\u{1A}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_like_clean_utf8() {
        let wide = |text: &str, unit: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(unit).collect::<Vec<_>>()
        };
        for bytes in [
            b"\xEF\xBB\xBF# caf\xC3\xA9 \xE2\x80\x9Cx\xE2\x80\x9D\r\n".to_vec(),
            "# café “x”\r\u{1A}".into(),
            wide("\u{FEFF}# café “x”\r\n", u16::to_le_bytes),
            wide("\u{FEFF}# café “x”\r\n", u16::to_be_bytes),
        ] {
            assert_eq!(decode(&bytes), "# café “x”\n");
        }
    }
}
