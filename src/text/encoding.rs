//! Turns a file's bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// Decodes a file as people save it: UTF-8, UTF-16 with its BOM, or a legacy code page.
/// Line ends become `\n`, and the end-of-file mark that `copy` on Windows appends is dropped.
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // `decode` lets a BOM overrule the guess.
    let (text, _, _) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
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
            b"# caf\xE9 \x93x\x94\r".to_vec(),
            wide("\u{FEFF}# café “x”\r\n", u16::to_le_bytes),
            wide("\u{FEFF}# café “x”\r\n", u16::to_be_bytes),
        ] {
            assert_eq!(decode(&bytes), "# café “x”\n");
        }
    }

    #[test]
    fn legacy_code_pages_keep_their_letters() {
        for (encoding, text) in [
            (encoding_rs::WINDOWS_1251, "# Ограничить частоту запросов\n"),
            (encoding_rs::SHIFT_JIS, "# 認証モジュールには触らないこと\n"),
            (encoding_rs::GBK, "# 请不要修改认证模块的代码\n"),
        ] {
            assert_eq!(decode(&encoding.encode(text).0), text);
        }
    }
}
